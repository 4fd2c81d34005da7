"""A function's bytecode as blocks of simple steps. numba reads it, for each version of Python."""

import dis
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import CellType, CodeType, FunctionType
from typing import Any, NamedTuple

from numba.core import bytecode, interpreter, ir

from .failures import UnsupportedError
from .kinds import NONE, UNSET, Constant

#: A variable's name, or a constant. The names of temporaries start with $.
Operand = str | Constant
_END, _FORMAT = float("inf"), dis.opmap["BUILD_STRING"]


class Step(NamedTuple):
    """`target = action(*operands)`. An action that is not a function is named by a string."""

    target: str
    action: Callable[..., Any] | str
    operands: tuple[Operand, ...]
    line: int
    #: The names of the last operands.
    keywords: tuple[str, ...] = ()


@dataclass
class Block:
    """Its last step gives the result if it has no `exits`, and the condition if it has two."""

    steps: list[Step] = field(default_factory=list)
    exits: tuple[float, ...] = ()
    #: The variables that are still needed before each step, and then after the last.
    live: list[frozenset[str]] = field(default_factory=list)


class _Starred(int):
    """The number of targets in `a, *b = c`, with the `position` of the star."""

    position: int

    def __new__(cls, count: int, position: int) -> "_Starred":
        made = super().__new__(cls, count)
        made.position = position
        return made


class _Reader(interpreter.Interpreter):  # type: ignore[misc]
    """numba's reader, without the shortcuts that can change a program's meaning."""

    def store(self, value: Any, name: str, redefine: bool = False) -> Any:
        if redefine and name.startswith("$const"):  # the parts of (1, "1") would share a name
            name = f"{name} {len(self.definitions)}"
        target = self.get(name)
        self.current_block.append(ir.Assign(value, target, self.loc))
        self.definitions[target.name].append(value)
        return target

    def get(self, name: str) -> Any:
        return self.current_scope.get_or_define("implicit0" if name == ".0" else name, self.loc)

    def post_process(self, peepholes: Any, function: Any) -> Any:
        return function

    def _remove_unused_temporaries(self) -> None:
        pass

    def _insert_exception_check(self) -> None:
        # An exception is a trap, so compiled code never enters a handler.
        self.store(ir.Const(False, self.loc), "$exception_check")

    def _inject_call(self, *marker_of_try_block: Any) -> None:
        pass

    def op_BUILD_TUPLE(self, instruction: Any, items: list[str], res: str) -> None:
        action = "f-string" if instruction.opcode == _FORMAT else "build_tuple"
        self.store(ir.Expr(action, self.loc, items=[*map(self.get, items)]), res)

    def op_UNPACK_SEQUENCE(
        self, instruction: Any, iterable: str, stores: Any, tupleobj: str
    ) -> None:
        if isinstance(instruction.arg, _Starred):
            sizes = instruction.arg.position, len(stores) - instruction.arg.position - 1
            self.store(ir.Expr("split", self.loc, value=self.get(iterable), sizes=sizes), tupleobj)
            iterable = tupleobj
        super().op_UNPACK_SEQUENCE(instruction, iterable, stores, tupleobj)

    def op_LIST_APPEND(
        self, instruction: Any, target: str, value: str, appendvar: str, res: str
    ) -> None:
        add = set.add if instruction.opcode == dis.opmap["SET_ADD"] else list.append
        self.store(
            ir.Expr("binop", self.loc, fn=add, lhs=self.get(target), rhs=self.get(value)), res
        )

    def op_LOAD_COMMON_CONSTANT(self, instruction: Any, res: str, idx: int) -> None:
        if callable(dis._common_constants[idx]):  # type: ignore[attr-defined]
            # Python 3.14 has a shortcut for `any(generator)` and the like. This turns it down.
            self.store(ir.Const(None, self.loc), res)
        else:
            super().op_LOAD_COMMON_CONSTANT(instruction, res, idx)

    def op_LOAD_FAST_AND_CLEAR(self, instruction: Any, res: str) -> None:
        self.store(
            ir.Expr("save", self.loc, value=self.get(self.code_locals[instruction.arg])), res
        )


def read(function: FunctionType, stop: Callable[[Any], bool] | None = None) -> dict[float, Block]:
    """The blocks by label, the first one first. A jump to a lower label closes a loop.

    A generator returns a list of what it yields, up to the first item that satisfies `stop`.
    """
    code = function.__code__
    identity = bytecode.FunctionIdentity.from_function(bare(function))
    try:
        parsed = _Reader(identity).interpret(_respelled(bytecode.ByteCode(identity)))
    except Exception as error:
        cause = str(error).strip().partition("\n")[0].partition(" Raised from")[0].rstrip(".")
        raise UnsupportedError(f"numba cannot read {function.__name__}: {cause}") from None
    blocks: dict[float, Block] = {}
    for label, source in sorted(parsed.blocks.items()):
        block = blocks[label] = Block()
        for step in (step for each in source.body for step in _steps(each, function)):
            if step.action != "yield":
                block.steps.append(step)
                continue
            block.steps.append(
                Step(step.target, list.append, ("$items", *step.operands), step.line)
            )
            if stop:
                label += 1 / 1024
                block.steps.append(
                    Step("$stop", "call", (Constant(stop), *step.operands), step.line)
                )
                block.exits, block = (_END, label), blocks.setdefault(label, Block())
        block.exits = tuple(source.terminator.get_targets())
        if parsed.is_generator and not block.exits:
            block.exits = (_END,)
    if parsed.is_generator:
        blocks[min(blocks)].steps.insert(0, Step("$items", "list", (), code.co_firstlineno))
        blocks[_END] = Block([Step("$result", "copy", ("$items",), code.co_firstlineno)])
    _find_live_variables(blocks)
    return blocks


def bare(function: FunctionType) -> FunctionType:
    """A copy whose signature is that of its code: no annotations, and nothing that it wraps."""
    copy = FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def _respelled(code: Any) -> Any:
    """Replace the instructions that numba does not know by others with the same stack effect."""
    for offset, old in list(code.table.items()):
        with_spec = old.opname == "FORMAT_WITH_SPEC" or (
            old.opname == "FORMAT_VALUE" and old.arg & 4
        )
        if with_spec or old.opname == "CONVERT_VALUE" or (old.opname == "FORMAT_VALUE" and old.arg):
            old.opcode, old.opname, old.arg = _FORMAT, "BUILD_TUPLE", 2 if with_spec else 1
        elif old.opname == "UNPACK_EX":
            count = old.arg % 256 + 1 + old.arg // 256
            old.opname, old.arg = "UNPACK_SEQUENCE", _Starred(count, old.arg % 256)
        elif old.opname == "SET_ADD":  # numba looks for the set in the wrong place
            old.opname = "LIST_APPEND"
        elif old.opname == "RAISE_VARARGS":  # `raise ... from`
            old.arg = min(old.arg, 1)
        elif old.opname == "LOAD_SUPER_ATTR":  # as `(super, __class__, self).name`
            pack = bytecode.ByteCodeInst(offset, dis.opmap["BUILD_TUPLE"], 3, offset + 2)
            argument = old.arg >> 2 << 1 | old.arg & 1
            load = bytecode.ByteCodeInst(offset + 2, dis.opmap["LOAD_ATTR"], argument, old.next)
            pack.lineno = load.lineno = old.lineno
            code.table = dict(sorted((code.table | {offset: pack, offset + 2: load}).items()))
    return code


def _steps(statement: Any, function: FunctionType) -> Iterator[Step]:
    def step(target: str, action: Any, *operands: Any, keywords: tuple[str, ...] = ()) -> Step:
        names = (each.name if isinstance(each, ir.Var) else each for each in operands)
        return Step(target, action, tuple(names), statement.loc.line, keywords)

    match statement:
        case ir.Assign(value=ir.Expr(op="call") as call) if not call.varkwarg:
            named = dict(call.kws)
            if call.vararg:
                yield step(statement.target.name, "starred arguments", call.func, call.vararg)
            else:
                operands = call.func, *call.args, *named.values()
                yield step(statement.target.name, "call", *operands, keywords=tuple(named))
        case ir.Assign():
            yield step(statement.target.name, *_expression(statement.value, function))
        case ir.SetItem():
            yield step("$", operator.setitem, statement.target, statement.index, statement.value)
        case ir.DelItem():
            yield step("$", operator.delitem, statement.target, statement.index)
        case ir.SetAttr():
            yield step("$", setattr, statement.target, Constant(statement.attr), statement.value)
        case ir.Del():
            yield step("$", "copy", statement.value)
            yield step(statement.value, "save", UNSET)
        case ir.Branch():
            yield step("$condition", "copy", statement.cond)
        case ir.Return():
            yield step("$result", "copy", statement.value)
        case ir.Raise() | ir.StaticRaise() | ir.TryRaise():
            yield step("$", "raise")
        case ir.Jump() | ir.PopBlock():
            pass
        case _:
            yield step("$", type(statement).__name__)


def _expression(value: Any, function: FunctionType) -> tuple[Any, ...]:
    """An action and its operands."""
    match value:
        case ir.Var():
            return "save" if value.is_temp else "copy", value
        case ir.Arg():
            return "save", f"$argument{value.index}"
        case ir.FreeVar():
            return "copy", value.name
        case ir.Global() if value.value is ir.UNDEFINED:
            return (f"the undefined name {value.name}",)
        case ir.Global() if value.value is super and "__class__" in function.__code__.co_freevars:
            return "super", "__class__", function.__code__.co_varnames[0]
        case ir.Const(value=CodeType()):  # make_function has it too
            return "save", NONE
        case ir.Const() | ir.Global():
            return "constant", Constant(value.value)
        case ir.Yield():
            return "yield", value.value
    match value.op:
        case "binop" | "inplace_binop":
            return value.fn, value.lhs, value.rhs
        case "unary":
            return value.fn, value.value
        case "getattr":
            return getattr, value.value, Constant(value.attr)
        case "getitem":
            return operator.getitem, value.value, value.index
        case "static_getitem":
            return operator.getitem, value.value, Constant(value.index)
        case "build_tuple" | "build_list" | "build_set":
            return value.op.removeprefix("build_"), *value.items
        case "build_map":
            return "dict", *(part for pair in value.items for part in pair)
        case "getiter":
            return iter, value.value
        case "exhaust_iter":
            return "unpack", value.value, Constant(value.count)
        case "iternext" | "pair_first" | "pair_second" | "save":
            return value.op, value.value
        case "split":
            return "split", value.value, *map(Constant, value.sizes)
        case "list_to_tuple":
            return tuple, *value.info
        case "cast":
            return "copy", value.value
        case "make_function" if not value.defaults:
            cells = tuple(CellType() for _ in value.code.co_freevars)
            nested = FunctionType(value.code, function.__globals__, closure=cells)
            return "closure", Constant(nested), *value.code.co_freevars
        case "null" | "undef":
            return "save", NONE
    return (f"this form of {value.op.replace('_', ' ')}",)


def _find_live_variables(blocks: dict[float, Block]) -> None:
    changed = True
    while changed:
        changed = False
        for block in reversed(blocks.values()):
            following = (blocks[label].live[0] for label in block.exits if blocks[label].live)
            outcome = [block.steps[-1].target] if len(block.exits) != 1 else []
            live = [frozenset(outcome).union(*following)]
            for step in reversed(block.steps):
                names = {operand for operand in step.operands if isinstance(operand, str)}
                live.insert(0, live[0] - {step.target} | names)
            changed, block.live = changed or live != block.live, live
