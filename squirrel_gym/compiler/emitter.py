"""Writing a kernel's instructions: values, branches, traps and calls to C."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache, reduce
from typing import Any, NamedTuple

from llvmlite import ir
from numba.core import cgutils

from .failures import Trap
from .kinds import (
    FLOATS,
    INTEGERS,
    Array,
    Container,
    Cursor,
    Either,
    Generator,
    Kind,
    Maybe,
    Number,
    Place,
    Record,
)

I1, I8, I32, I64 = map(ir.IntType, (1, 8, 32, 64))
F32, F64, VOID, POINTER = ir.FloatType(), ir.DoubleType(), ir.VoidType(), I8.as_pointer()
TRUE, FALSE, NULL = I1(1), I1(0), POINTER(None)

#: One machine value.
Word = Any

_TYPES = {"flag": I1, "counted": I1, "tag": I8, "integer": I64, "real": F64}


@lru_cache(maxsize=4096)
def layout(kind: Kind) -> tuple[str, ...]:
    """The role of each word of a value."""
    match kind:
        case Number(classes):
            has = len(classes) > 1, classes[0] in INTEGERS, classes[-1] in FLOATS
            return tuple(r for r, used in zip(("tag", "integer", "real"), has, strict=True) if used)
        case Array(ndim=ndim):
            return "counted", "memory", "parent", "data", *["integer"] * (2 * ndim)
        case Record(parts=parts):
            return tuple(role for part in parts for role in layout(part))
        case Maybe(inner):
            return "flag", *layout(inner)
        case Container() | Either():
            return ("object",)
        case Generator():
            return "generator", "functions", "state"
        case Cursor():
            return ("position",)
    return ()


def word_types(kind: Kind) -> list[Any]:
    return [_TYPES.get(role, POINTER) for role in layout(kind)]


class Value(NamedTuple):
    """Operations borrow their operands, and own the references in their result."""

    kind: Kind
    words: tuple[Word, ...] = ()

    @classmethod
    def zero(cls, kind: Kind) -> "Value":
        return cls(kind, tuple(each(None) for each in word_types(kind)))

    @classmethod
    def record(cls, record_class: type, parts: Sequence["Value"]) -> "Value":
        words = tuple(word for part in parts for word in part.words)
        return cls(Record(record_class, tuple(part.kind for part in parts)), words)

    @property
    def parts(self) -> list["Value"]:
        assert isinstance(self.kind, Record)
        words = iter(self.words)
        return [Value(kind, tuple(next(words) for _ in layout(kind))) for kind in self.kind.parts]


@dataclass
class Frame:
    """A function that is being written out. Every call is inlined, so frames only nest."""

    #: None in our own code, whose lines would mean nothing to the agent's author.
    file: str | None
    line: int = 0
    variables: dict[str, Value] = field(default_factory=dict)


class Emitter(ir.IRBuilder):  # type: ignore[misc]
    """Writes `void kernel(PyObject ***objects, int64 *trap, int64 mark, int64 steps, int64 runs)`.

    It holds up to `n_lanes` runs, each with its own objects and attributes.
    """

    def __init__(self, module: Any, name: str, n_lanes: int) -> None:
        parameters = POINTER.as_pointer().as_pointer(), I64.as_pointer(), I64, I64, I64
        function = ir.Function(module, ir.FunctionType(VOID, parameters), name)
        self.n_lanes, self.lane = n_lanes, I64(0)
        self.entry, self.exit = function.append_basic_block(), function.append_basic_block()
        super().__init__(function.append_basic_block())
        #: The Python objects that the kernel is given, and the traps that it can report, from 1.
        self.objects: list[object] = []
        self.traps: list[Trap] = []
        self.frames: list[Frame] = []
        self.attributes: dict[Place, list[Word]] = {}
        self.recent_tuples: dict[Kind, Word] = {}
        self.needs_gil = False
        #: In code that seldom runs, counting references is a call, which compiles far sooner.
        self.is_cold = False

    def variable(self, word_type: Any) -> Word:
        """Memory on the stack, which starts as zero."""
        start = ir.IRBuilder(self.entry)
        slot = start.alloca(word_type)
        if isinstance(word_type, ir.ArrayType):
            size = start.ptrtoint(start.gep(word_type.as_pointer()(None), [I64(1)]), I64)
            cgutils.memset(start, slot, size, 0)
        else:
            start.store(word_type(None), slot)
        return slot

    @contextmanager
    def each_lane(self, always_loop: bool = False) -> Iterator[None]:
        """What is written within is done for each run in turn."""
        if self.n_lanes == 1 and not always_loop:
            yield
            return
        with cgutils.for_range(self, self.function.args[4]) as loop:
            self.lane = loop.index
            yield

    def address(self, pointer: Word, offset: Word, word_type: Any = I8) -> Word:
        offset = I64(offset) if isinstance(offset, int) else offset
        return self.bitcast(self.gep(pointer, [offset], inbounds=True), word_type.as_pointer())

    def read(self, pointer: Word, offset: Word, word_type: Any = POINTER) -> Word:
        return self.load(self.address(pointer, offset, word_type))

    def in_region(self, name: str, access: Any) -> Any:
        """Tell LLVM that a load or store cannot touch the memory of any other region."""
        describe = self.module.add_metadata
        region = describe([name, describe(["memory"]), I64(0)])
        access.set_metadata("tbaa", describe([region, region, I64(0)]))
        return access

    def call_c(self, name: str, result: Any, *arguments: Word) -> Word:
        if name not in self.module.globals:
            signature = ir.FunctionType(result, [argument.type for argument in arguments])
            declared = ir.Function(self.module, signature, name)
            if not name.startswith("llvm."):
                declared.attributes.add("nobuiltin")  # or pow(x, 0.5) would become sqrt(x)
        return self.call(self.module.globals[name], arguments)

    def call_python(self, name: str, result: Any, *arguments: Word) -> Word:
        self.needs_gil = True
        return self.call_c(name, result, *arguments)

    def object(self, value: Any) -> Word:
        """A borrowed reference to a Python object."""
        index = next((i for i, known in enumerate(self.objects) if known is value), None)
        if index is None:
            index = len(self.objects)
            self.objects.append(value)
        pointer = self.function.args[0]
        for position in self.lane, I64(index):
            pointer = self.load(self.gep(pointer, [position]))
            pointer.set_metadata("invariant.load", self.module.add_metadata([]))
        return pointer

    def all_of(self, conditions: Iterable[Word]) -> Word:
        unknown = [condition for condition in conditions if condition is not TRUE]
        if any(condition is FALSE for condition in unknown):
            return FALSE
        return reduce(self.and_, unknown) if unknown else TRUE

    def any_of(self, conditions: Iterable[Word]) -> Word:
        unknown = [condition for condition in conditions if condition is not FALSE]
        if any(condition is TRUE for condition in unknown):
            return TRUE
        return reduce(self.or_, unknown) if unknown else FALSE

    def equal(self, a: Word, b: Word) -> Word:
        return self.icmp_unsigned("==", a, b)

    def rarely(self, condition: Word) -> Any:
        return self.if_then(condition, likely=False)

    def merge(self, arrivals: Sequence[tuple[Sequence[Word], Any]]) -> tuple[Word, ...]:
        """Join blocks that are still open, each with its version of the same words."""
        self.position_at_end(self.append_basic_block())
        merged = tuple(self.phi(word.type) for word in arrivals[0][0])
        for words, block in arrivals:
            ir.IRBuilder(block).branch(self.block)
            for phi, word in zip(merged, words, strict=True):
                phi.add_incoming(word, block)
        return merged

    def first_of(self, *cases: tuple[Word, Callable[[], Sequence[Word]]]) -> tuple[Word, ...]:
        """The words of the first case whose condition holds, or else of the last."""
        arrivals = []
        for condition, words in cases[:-1]:
            taken, passed = self.append_basic_block(), self.append_basic_block()
            self.cbranch(condition, taken, passed)
            self.position_at_end(taken)
            arrivals.append((words(), self.block))
            self.position_at_end(passed)
        last = tuple(cases[-1][1]())
        return self.merge([*arrivals, (last, self.block)]) if arrivals else last

    def guard(self, condition: Word, reason: str, when: Word = TRUE) -> None:
        """Trap unless `condition` holds."""
        if condition is not TRUE and when is not FALSE:
            with self.rarely(self.all_of([when, self.not_(condition)])):
                self.trap(reason)

    def trap(self, reason: str) -> None:
        """Leave the kernel. Python then repeats the run, so only memory needs tidying."""
        frame = next((frame for frame in reversed(self.frames) if frame.file), Frame(None))
        self.traps.append(Trap(frame.file or "", frame.line, reason))
        self.store(I64(len(self.traps)), self.function.args[1])
        was_cold, self.is_cold = self.is_cold, True
        self.release(*(value for frame in self.frames for value in frame.variables.values()))
        self.is_cold = was_cold
        self.branch(self.exit)

    def retain(self, value: Value) -> Value:
        self._count(value, 1)
        return value

    def release(self, *values: Value) -> None:
        for value in values:
            self._count(value, -1)

    def _count(self, value: Value, change: int) -> None:
        for index, (role, word) in enumerate(zip(layout(value.kind), value.words, strict=True)):
            if role == "object":
                self.needs_gil, exists = True, self.icmp_unsigned("!=", word, NULL)
                self.call(self._counter(change, "_Py_Dealloc"), [exists, word])
            elif role == "counted" and word is not FALSE:
                memory = value.words[index + 1]
                self.call(self._counter(change, "NRT_MemInfo_call_dtor"), [word, memory])

    def _counter(self, change: int, destructor: str) -> Any:
        """Python's objects and numba's memory both begin with their count of references."""
        name = f"count {change} {destructor} {self.is_cold}"
        if name not in self.module.globals:
            function = ir.Function(self.module, ir.FunctionType(VOID, [I1, POINTER]), name)
            function.linkage = "internal"
            function.attributes.add("noinline" if self.is_cold else "alwaysinline")
            counted, memory = function.args
            resume = self.block
            self.position_at_end(function.append_basic_block())
            with self.if_then(counted):
                before = self.in_region("counts", self.read(memory, 0, I64))
                self.assume(self.icmp_signed(">", before, I64(0)))
                count = self.add(before, I64(change), flags=["nsw"])
                self.in_region("counts", self.store(count, self.address(memory, 0, I64)))
                if change < 0:
                    with self.if_then(self.equal(count, I64(0))):
                        self.call_c(destructor, VOID, memory)
            self.ret_void()
            self.position_at_end(resume)
        return self.module.globals[name]
