"""Writing out a function whose kinds are known, in the middle of its caller."""

from collections import Counter, deque
from typing import Any

from .boxing import convert
from .emitter import I32, I64, VOID, Emitter, Frame, Value, Word, word_types
from .failures import INTERRUPTED, CompileError
from .frontend import Step
from .kinds import NEVER, UNSET, Maybe
from .program import Body, exits_taken, is_ours, operand_kind, variables_of
from .values import as_integer, is_nonzero

_TURNS_BETWEEN_SIGNALS = 1024
_MOST_BLOCKS = 40_000  # LLVM's time grows faster than the code


def inline(e: Emitter, body: Body, values: list[Value]) -> Value:
    if len(e.function.blocks) > _MOST_BLOCKS:
        raise CompileError("its code is too large once every call is written out")
    return _Call(e, body).emit(values)


def unwrap(e: Emitter, value: Value) -> Value:
    """The value that a Maybe holds; it traps if there is none."""
    assert isinstance(value.kind, Maybe)
    unset = value.kind.missing == UNSET
    e.guard(value.words[0], "a name is used before it has a value" if unset else "a value is None")
    return Value(value.kind.kind, value.words[1:])


class _Call:
    def __init__(self, e: Emitter, body: Body) -> None:
        self.e, self.body = e, body
        self.frame = Frame(None if is_ours(body.function) else body.function.__code__.co_filename)
        self.ways_in = Counter(label for block in body.blocks.values() for label in block.exits)
        self.pending: deque[tuple[float, Any, dict[str, Value]]] = deque()
        self.meetings: dict[float, tuple[Any, list[Word]]] = {}
        self.returns: list[tuple[tuple[Word, ...], Any]] = []
        self.turns = e.variable(I64)

    def emit(self, values: list[Value]) -> Value:
        e, body = self.e, self.body
        e.frames.append(self.frame)
        e.store(I64(0), self.turns)
        names = variables_of(body.function, len(values))
        self.frame.variables = dict(zip(names, map(e.retain, values), strict=True))
        self._jump(min(body.blocks))
        while self.pending:
            label, start, self.frame.variables = self.pending.popleft()
            e.position_at_end(start)
            self._block(label)
        e.frames.pop()
        if self.returns:
            return Value(body.result, e.merge(self.returns))
        e.position_at_end(e.append_basic_block())
        if body.result == NEVER:
            e.unreachable()
        return Value.zero(body.result)

    def _block(self, label: float) -> None:
        e, block, variables = self.e, self.body.blocks[label], self.frame.variables
        result = Value(UNSET)
        for index, plan in enumerate(self.body.plans[label]):
            step, live = block.steps[index], block.live[index + 1]
            self.frame.line = step.line
            source = step.operands[0] if step.action == "save" else None
            if isinstance(source, str) and source not in live and plan.kind != NEVER:
                result = variables.pop(source)  # moved, to spare counting its references
            else:
                result = plan.emit(e, *(self._operand(step, each) for each in step.operands))
            if plan.kind == NEVER:
                return
            assert result.kind == plan.kind, (step, result.kind, plan.kind)
            dead = [name for name in variables if name not in live or name == step.target]
            e.release(*map(variables.pop, dead))
            variables[step.target] = result
            if step.target not in live:
                e.release(variables.pop(step.target))
        if not block.exits:
            self.returns.append((convert(e, result, self.body.result).words, e.block))
            return
        exits, starts = exits_taken(block, result.kind), [e.block]
        if len(exits) == 2:
            starts = [e.append_basic_block(), e.append_basic_block()]
            e.cbranch(is_nonzero(e, as_integer(result)), *starts)
        for target, start in zip(exits, starts, strict=True):
            e.position_at_end(start)
            if target <= label and self.frame.file:
                self._heed_signals()
            self._jump(target)

    def _operand(self, step: Step, operand: Any) -> Value:
        if not isinstance(operand, str):
            return Value(operand)
        value = self.frame.variables[operand]
        return value if operand_kind(step, value.kind) is value.kind else unwrap(self.e, value)

    def _jump(self, label: float) -> None:
        e, kinds, variables = self.e, self.body.entries[label], self.frame.variables
        e.release(*(value for name, value in variables.items() if name not in kinds))
        self.frame.variables = {}  # they are on the move, so a trap must not release them
        passed = {n: convert(e, variables.get(n, Value(UNSET)), kind) for n, kind in kinds.items()}
        self.frame.variables = variables
        if self.ways_in[label] <= 1:
            self.pending.append((label, e.block, passed))
            return
        if label not in self.meetings:
            start = e.append_basic_block()
            with e.goto_block(start):
                merged = {n: Value(k, (*map(e.phi, word_types(k)),)) for n, k in kinds.items()}
            self.meetings[label] = start, [phi for value in merged.values() for phi in value.words]
            self.pending.append((label, start, merged))
        start, phis = self.meetings[label]
        words = (word for value in passed.values() for word in value.words)
        for phi, word in zip(phis, words, strict=True):
            phi.add_incoming(word, e.block)
        e.branch(start)

    def _heed_signals(self) -> None:
        """Let Ctrl-C stop a loop of the agent's that never ends."""
        e = self.e
        turns = e.add(e.load(self.turns), I64(1))
        e.store(turns, self.turns)
        with e.rarely(e.equal(e.urem(turns, I64(_TURNS_BETWEEN_SIGNALS)), I64(0))):
            gil = e.call_c("PyGILState_Ensure", I32)
            status = e.call_c("PyErr_CheckSignals", I32)
            e.call_c("PyGILState_Release", VOID, gil)
            e.guard(e.equal(status, I32(0)), INTERRUPTED)
