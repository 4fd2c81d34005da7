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
        passes.add_pass_after(_RefuseRounding, NopythonTypeInference)
        passes.finalize()
        return [passes]


@register_pass(mutates_CFG=False, analysis_only=True)
class _RefuseRounding(AnalysisPass):  # type: ignore[misc]
    """numba would store 0.5 in an attribute that began as 0 by rounding it, without a word."""

    _name = "refuse_rounding"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for store in block.find_insts(ir.SetAttr):
                kind, given = state.calltypes[store].args[1], state.typemap[store.value.name]
                if _loses_digits(given, kind):
                    raise errors.TypingError(
                        f"self.{store.attr} starts as {kind} but is given {given} here. Start it "
                        "in __init__ with a value of the same kind, such as 0.0 for a fraction",
                        loc=store.loc,
                    )
        return False


def _loses_digits(given: Any, kind: Any) -> bool:
    if isinstance(given, types.BaseTuple) and isinstance(kind, types.BaseTuple):
        return any(map(_loses_digits, given, kind))
    ranks = types.Boolean, types.Integer, types.Float, types.Complex
    return any(
        isinstance(kind, base) and isinstance(given, ranks[rank + 1 :])
        for rank, base in enumerate(ranks)
    )
