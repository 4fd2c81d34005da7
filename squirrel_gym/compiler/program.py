"""Working out the kind of every variable, by following each path through the agent's code."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from types import FunctionType, GeneratorType
from typing import Any, NamedTuple

from .emitter import Emitter, Value
from .failures import CompileError, UnsupportedError
from .frontend import Block, Step, read
from .kinds import NEVER, UNSET, Constant, Cursor, Kind, Maybe, Place, Record, join, within
from .snapshot import Snapshot

_OURS = __name__.partition(".")[0]
_MOST_ROUNDS, _MOST_VISITS = 40, 5000


class Plan(NamedTuple):
    """How to do one operation: the kind of its result, and what writes its instructions."""

    kind: Kind
    emit: Callable[..., Value]

    @classmethod
    def known(cls, kind: Kind) -> "Plan":
        """For a result that needs no words."""
        return cls(kind, lambda e, *values: Value(kind))

    @classmethod
    def trap(cls, reason: str) -> "Plan":
        def emit(e: Emitter, *values: Value) -> Value:
            e.trap(reason)
            return Value(NEVER)

        return cls(NEVER, emit)


@dataclass(frozen=True)
class Site:
    """One operation in the source. `place` names any container that is made there."""

    program: "Program"
    place: Place
    #: In the compiler's own code, which keeps its indices in range.
    trusted: bool
    #: In the worlds, whose integers are the indices of a table, and so cannot overflow.
    bounded: bool = False
    action: Any = None
    keywords: tuple[str, ...] = ()

    def plan(self, action: Any, *kinds: Kind, keywords: tuple[str, ...] = ()) -> Plan:
        return self.program.planner(replace(self, action=action, keywords=keywords), *kinds)


@dataclass
class Body:
    """A function, worked out for one choice of its arguments' kinds."""

    function: FunctionType
    blocks: dict[float, Block]
    #: The kinds of the live variables on entering each block, and the plan of each of its steps.
    entries: dict[float, dict[str, Kind]] = field(default_factory=dict)
    plans: dict[float, list[Plan]] = field(default_factory=dict)
    result: Kind = NEVER


def _is_within(function: FunctionType, package: object) -> bool:
    return str(function.__globals__.get("__name__")).startswith(f"{package}.")


def is_ours(function: FunctionType) -> bool:
    return _is_within(function, _OURS)


def is_library(function: FunctionType) -> bool:
    return _is_within(function, f"{__package__}.library")


def variables_of(function: FunctionType, count: int) -> list[str]:
    """The variables that receive `count` values: the free ones, and then the arguments."""
    free = function.__code__.co_freevars
    return [*free, *(f"$argument{index}" for index in range(count - len(free)))]


def operand_kind(step: Step, kind: Kind) -> Kind:
    """Using a variable implies that it has a value."""
    passes_unset = step.action in ("save", "pair_first", "pair_second")
    unwrap = isinstance(kind, Maybe) and kind.missing == UNSET and not passes_unset
    return kind.kind if unwrap else kind  # type: ignore[union-attr]


def exits_taken(block: Block, condition: Kind) -> Sequence[float]:
    if len(block.exits) == 2 and isinstance(condition, Constant):
        return [block.exits[not condition.value]]
    return block.exits


class Program:
    """`planner` chooses how to do each operation. NumPy raises on these floating-point `errors`."""

    def __init__(
        self, snapshot: Snapshot, planner: Callable[..., Plan], errors: Sequence[str]
    ) -> None:
        self.snapshot, self.planner, self.errors = snapshot, planner, errors
        #: The attributes that compiled code assigns to.
        self.stored: set[Place] = set()
        self._blocks: dict[Hashable, dict[float, Block]] = {}
        self._bodies: dict[Hashable, Body] = {}
        self._calling: list[FunctionType] = []

    def settle(self, action: Any, *kinds: Kind) -> Plan:
        """Plan a call again and again, until no attribute or container gains a new kind."""
        for _ in range(_MOST_ROUNDS):
            before = dict(self.snapshot.contents)
            self._bodies.clear()
            plan = Site(self, (), False).plan(action, *kinds)
            if self.snapshot.contents == before:
                return plan
        raise CompileError("the types of its attributes never settle")

    def fixed_width(self, place: Place) -> int | None:
        """The number of actions, if `place` always holds that, or a table so wide."""
        is_fixed = place not in self.stored and not isinstance(self.snapshot.contents[place], Maybe)
        return self.snapshot.widths.get(place) if is_fixed else None

    def body(self, function: FunctionType, kinds: tuple[Kind, ...], stop: Any = None) -> Body:
        if (key := (function, stop, kinds)) not in self._bodies:
            if function in self._calling and not is_library(function):
                raise UnsupportedError(f"{function.__name__} calls itself")
            if (function, stop) not in self._blocks:
                self._blocks[function, stop] = read(function, stop)
            self._calling.append(function)
            try:
                body = Body(function, self._blocks[function, stop])
                self._follow(
                    body, dict(zip(variables_of(function, len(kinds)), kinds, strict=True))
                )
            finally:
                self._calling.pop()
            self._bodies[key] = body
        return self._bodies[key]

    def _follow(self, body: Body, arguments: dict[str, Kind]) -> None:
        pending: set[float] = set()

        def enter(label: float, kinds: dict[str, Kind]) -> None:
            known = body.entries.get(label)
            entry = {
                name: join((known or {}).get(name, NEVER), kinds.get(name, UNSET))
                for name in sorted(body.blocks[label].live[0])
            }
            if entry != known:
                body.entries[label] = entry
                pending.add(label)

        enter(min(body.blocks), arguments)
        for _ in range(_MOST_VISITS):
            if not pending:
                return
            pending.remove(label := min(pending))
            block, kinds, last = body.blocks[label], dict(body.entries[label]), UNSET
            plans = body.plans[label] = []
            for index, step in enumerate(block.steps):
                place = (f"{body.function.__qualname__} {id(body.blocks)} {label} {index}",)
                trusted = _is_within(body.function, __package__)
                site = Site(self, place, trusted, trusted and not is_library(body.function))
                plans.append(self._plan(site, body.function, step, kinds, block.live[index + 1]))
                if (last := plans[-1].kind) == NEVER:  # type: ignore[assignment]
                    break
                kinds[step.target] = last
            else:
                if last == Constant(NotImplemented) and not block.exits:
                    raise UnsupportedError(f"{body.function.__name__} returns NotImplemented")
                if not block.exits:
                    body.result = join(body.result, last)
                for target in exits_taken(block, last):
                    enter(target, kinds)
        raise UnsupportedError(f"the types in {body.function.__name__} never settle")

    def _plan(
        self, site: Site, function: FunctionType, step: Step, kinds: dict[str, Kind], live: Any
    ) -> Plan:
        operands = [
            operand_kind(step, kinds[each]) if isinstance(each, str) else each
            for each in step.operands
        ]
        try:
            if UNSET in operands and step.action not in ("save", "pair_first", "pair_second"):
                return Plan.trap("a variable is used before it has a value")
            plan = site.plan(step.action, *operands, keywords=step.keywords)
            if not site.trusted and not step.target.startswith("$"):
                others = [kinds[name] for name in live if name in kinds and name != step.target]
                _refuse_sharing(step.target, plan.kind, others, function)
            return plan
        except UnsupportedError as error:
            if is_library(function):  # then the stand-in is not used, and Python does its job
                raise
            return Plan.trap(str(error))


def _refuse_sharing(name: str, kind: Kind, others: list[Kind], function: FunctionType) -> None:
    """Closures copy what they capture, generators run when read, and cursors are reused."""
    alive = [part for other in others for part in within(other)]
    for part in within(kind):
        if isinstance(part, Record) and part.cls is GeneratorType:
            raise UnsupportedError("a generator is kept in a variable")
        if isinstance(part, Cursor) and part in alive:
            raise UnsupportedError("two variables hold iterators from the same place")
    for part in alive if name in function.__code__.co_cellvars else ():
        if isinstance(part, Record) and part.cls is FunctionType:
            nested: Any = part.parts[0]
            if name in nested.value.__code__.co_freevars:
                raise UnsupportedError(f"{name} changes after an inner function has captured it")
