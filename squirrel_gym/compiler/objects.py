"""Plain objects in compiled code.

Each object becomes a struct on the kernel's stack, and each of its methods is inlined. LLVM then
keeps the attributes in registers, as if the loop had been written for this one agent.
"""

import functools
import inspect
from collections.abc import Collection
from types import FunctionType
from typing import Any

from numba import types
from numba.core import cgutils, imputils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    overload_attribute,
    overload_method,
    register_model,
)

from ..plugins.fingerprint import Scope
from .functions import with_compiled_helpers
from .pipeline import jit_options


class ObjectType(types.Type):  # type: ignore[misc]
    """A pointer to a struct of `members`. Each Python class gets a subclass, for its methods.

    `borrowed` names the arrays that are never reassigned, with the length of their rows if that
    is built in. Python keeps them alive, so compiled code need not count references to them.
    """

    def __init__(self, name: str, members: dict[str, Any], borrowed: dict[str, int | None]) -> None:
        self.members, self.borrowed = members, borrowed
        self.struct = types.Tuple(tuple(members.values()))
        super().__init__(name)

    def slot(self, builder: Any, pointer: Any, name: str) -> Any:
        return cgutils.gep_inbounds(builder, pointer, 0, list(self.members).index(name))


class _ObjectModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: ObjectType) -> None:
        super().__init__(manager, kind, manager.lookup(kind.struct).get_value_type().as_pointer())


def define_type(
    cls: type, name: str, attributes: Collection[str], scope: Scope, boundscheck: bool
) -> type[ObjectType]:
    """A numba type for instances of `cls`, with those of its methods named in `attributes`."""
    kind: type[ObjectType] = type(name, (ObjectType,), {})
    register_model(kind)(_ObjectModel)

    @infer_getattr
    class Members(AttributeTemplate):  # type: ignore[misc]
        key = kind

        def generic_resolve(self, owner: ObjectType, attribute: str) -> Any:
            return owner.members.get(attribute)

    lower_getattr_generic(kind)(_get)
    lower_setattr_generic(kind)(_set)
    for attribute in attributes:
        member = inspect.getattr_static(cls, attribute, None)
        is_property = isinstance(member, property)
        function = member.fget if is_property else member
        if isinstance(member, staticmethod):
            function = _without_self(member.__func__)
        if isinstance(function, FunctionType):
            register = overload_attribute if is_property else overload_method
            register(kind, attribute, strict=False, jit_options=jit_options(boundscheck))(
                _typer(function, scope, boundscheck)
            )
    return kind


def _without_self(function: Any) -> Any:
    return lambda self, *arguments: function(*arguments)


def _typer(function: FunctionType, scope: Scope, boundscheck: bool) -> Any:
    @functools.wraps(function)
    def typer(*args: Any, **kwargs: Any) -> FunctionType:
        return with_compiled_helpers(function, scope, boundscheck)

    return typer


def _get(context: Any, builder: Any, owner: ObjectType, pointer: Any, name: str) -> Any:
    kind, value = owner.members[name], builder.load(owner.slot(builder, pointer, name))
    if name not in owner.borrowed:
        return imputils.impl_ret_borrowed(context, builder, kind, value)
    array = context.make_array(kind)(context, builder, value)
    array.meminfo = cgutils.get_null_value(array.meminfo.type)
    array.parent = cgutils.get_null_value(array.parent.type)
    if (width := owner.borrowed[name]) is not None:
        size = context.get_abi_sizeof(context.get_data_type(kind.dtype))
        constant = functools.partial(context.get_constant, types.intp)
        array.shape = builder.insert_value(array.shape, constant(width), 1)
        array.strides = cgutils.pack_array(builder, [constant(width * size), constant(size)])
    return array._getvalue()


def _set(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    (owner, kind), (pointer, value) = signature.args, arguments
    slot = owner.slot(builder, pointer, name)
    context.nrt.incref(builder, kind, value)
    context.nrt.decref(builder, kind, builder.load(slot))
    builder.store(value, slot)
