"""numba's own pipeline, with one check added and one step put off."""

from typing import Any

from numba import types
from numba.core import errors, ir
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import AnalysisPass, register_pass
from numba.core.typed_passes import NopythonTypeInference


def jit_options(boundscheck: bool) -> dict[str, Any]:
    return {
        "boundscheck": boundscheck,
        "forceinline": True,
        "no_cfunc_wrapper": True,
        "pipeline_class": _Pipeline,
    }


class _Pipeline(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        # A function is optimised only once it is inlined into the kernel. Optimised alone, a loop
        # over the actions is tuned for long rows, and stays a loop even when there are just four.
        state = self.state
        state.library = state.targetctx.codegen().create_library(state.func_id.func_qualname)
        state.library._optimize_final_module = lambda: None
        (passes,) = super().define_pipelines()
        passes.add_pass_after(_RefuseHazards, NopythonTypeInference)
        passes.finalize()
        return [passes]


@register_pass(mutates_CFG=False, analysis_only=True)
class _RefuseHazards(AnalysisPass):  # type: ignore[misc]
    """Stops at code that numba would compile into something that Python does not do."""

    _name = "refuse_hazards"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for statement in block.body:
                if hazard := _hazard(state, statement):
                    raise errors.TypingError(hazard, loc=statement.loc)
        return False


def _hazard(state: Any, statement: Any) -> str | None:
    if isinstance(statement, ir.SetAttr):
        kind, given = state.calltypes[statement].args[1], state.typemap[statement.value.name]
        if _does_not_fit(given, kind):  # numba would round a fraction without a word
            return (
                f"self.{statement.attr} starts as {kind} but is given {given} here. Start it in "
                "__init__ with a value of the same kind, such as 0.0 for a fraction"
            )
    elif isinstance(statement, ir.Return) and state.func_id.func_name == "act":
        if not isinstance(state.return_type, types.Integer | types.Boolean):
            return f"act must always return an int, not {state.return_type}"
    elif isinstance(statement, ir.Assign) and state.flags.boundscheck:
        kind = state.typemap[statement.target.name]
        if isinstance(kind, types.NumpyFlatType):
            return "it cannot check the bounds of .flat; index the array itself"
    return None


def _does_not_fit(given: Any, kind: Any) -> bool:
    if isinstance(given, types.BaseTuple) and isinstance(kind, types.BaseTuple):
        return any(map(_does_not_fit, given, kind))
    if isinstance(kind, types.NoneType):
        return bool(given != kind)
    ranks = types.Boolean, types.Integer, types.Float, types.Complex
    return any(
        isinstance(kind, base) and isinstance(given, ranks[rank + 1 :])
        for rank, base in enumerate(ranks)
    )
