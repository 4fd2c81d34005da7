"""Finding the kinds of Python objects, and making example objects of a kind."""

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from .failures import UnsupportedError
from .kinds import (
    NEVER,
    NONE,
    NUMBERS,
    Array,
    Constant,
    Container,
    Either,
    Generator,
    Kind,
    Maybe,
    Number,
    Place,
    Record,
    describe,
    is_data,
    is_inert,
    is_number,
    join,
    record_fields,
    widened,
)

MAPPINGS = (dict, OrderedDict, defaultdict, Counter)
#: How to make each other container from a list of its items.
COLLECTIONS: dict[type, Callable[[list[Any]], Any]] = {
    **{cls: cls for cls in (list, set, frozenset, deque)},
    **{
        type(cls().keys()): lambda items, cls=cls: cls.fromkeys(items).keys()
        for cls in MAPPINGS[:2]
    },
    **{type(cls().items()): lambda items, cls=cls: cls(items).items() for cls in MAPPINGS[:2]},
    **{
        type(cls().values()): lambda items, cls=cls: cls(enumerate(items)).values()
        for cls in MAPPINGS[:2]
    },
    Iterator: iter,
}
KEYS, ITEMS = "[keys]", "[items]"
_DEEPEST, _LONGEST_TUPLE = 12, 16


def as_item(kind: Kind) -> Kind:
    """The kind that a value has when it is read back from a container."""
    match kind := widened(kind):
        case Constant(value) if value is not None:
            return Either((Constant("1" if type(value) is str else value),))
        case Record(cls, parts):
            return (
                Either((kind,))
                if cls in (range, slice)
                else Record(cls, tuple(map(as_item, parts)))
            )
        case Maybe(inner, missing):
            return Maybe(as_item(inner), missing)
    return kind


class Observer:
    """Records in `contents` the kind of all that each place has been seen to hold."""

    def __init__(self, contents: dict[Place, Kind]) -> None:
        self.contents = contents
        #: Objects whose kind is settled, by id. Each is kept, so that its id stays its own.
        self.known: dict[int, tuple[object, Kind]] = {}
        #: Each defaultdict's factory that has been met, with the place of what it makes.
        self.factories: list[tuple[Callable[[], Any], Place]] = []

    def widen(self, place: Place, kind: Kind) -> None:
        self.contents[place] = join(self.contents.get(place, NEVER), kind)

    def held(self, container: Container, part: str) -> Kind:
        places = sorted(container.places, key=repr)
        return join(*(self.contents.get((*place, part), NEVER) for place in places))

    def kind_of(self, value: Any, place: Place) -> Kind:
        cls = type(value)
        if is_number(value):
            return Number.of(cls)
        if id(value) in self.known:
            return self.known[id(value)][1]
        if len(place) > _DEEPEST:
            raise UnsupportedError("its containers are nested too deeply")
        if value is None:
            return NONE
        if cls is np.ndarray and value.ndim and value.dtype.type in NUMBERS:
            usable = value.flags.writeable and value.flags.aligned and value.dtype.isnative
            if usable:
                return self.array_kind(value)
        if (cls is tuple and len(value) <= _LONGEST_TUPLE) or self.is_record(value, place):
            parts = value if cls is tuple else (getattr(value, n) for n in record_fields(cls))
            return Record(cls, tuple(self.kind_of(p, (*place, n)) for n, p in enumerate(parts)))
        if cls in COLLECTIONS or cls in MAPPINGS or cls is tuple or self.is_iterator(value):
            kind = Container(Iterator if isinstance(value, Iterator) else cls, frozenset([place]))
            self.known[id(value)] = value, kind
            self.look_inside(value, kind)
            if cls is defaultdict and value.default_factory:
                self.factories.append((value.default_factory, (*place, ITEMS)))
            return kind
        if isinstance(value, np.ndarray) and cls is np.ndarray and not value.dtype.hasobject:
            return Either((Array(value.dtype.type, value.ndim, False),))
        if is_inert(value) or cls is range:
            return as_item(Constant(value))
        return self.other_kind(value)

    def try_factories(self) -> None:
        while self.factories:
            factory, place = self.factories.pop()
            self.widen(place, self.kind_of(factory(), place))

    def array_kind(self, array: Any) -> Kind:
        return Array(array.dtype.type, array.ndim, array.flags.c_contiguous)

    def is_iterator(self, value: object) -> bool:
        """Looking inside an iterator uses it up, so the agent's own are not supported."""
        return False

    def is_record(self, value: object, place: Place) -> bool:
        return bool(record_fields(type(value)))

    def other_kind(self, value: object) -> Kind:
        raise UnsupportedError(f"compiled code cannot hold a {type(value).__name__}")

    def look_inside(self, value: Any, kind: Container) -> None:
        if kind.cls in MAPPINGS:
            self.note(kind, KEYS, value)
            self.note(kind, ITEMS, [*value.values(), *[0] * (kind.cls is Counter)])
        else:
            self.note(kind, ITEMS, [*islice(value, 8)] if kind.cls is Iterator else value)

    def note(self, container: Container, part: str, values: Iterable[Any]) -> None:
        places = [(*place, part) for place in sorted(container.places, key=repr)]
        classes = set(map(type, values))
        if classes and classes.issubset(NUMBERS):
            kinds: Iterable[Kind] = [Number.of(*classes)]
        else:
            kinds = dict.fromkeys(self.kind_of(value, places[0]) for value in values)
        for kind in kinds:
            if not is_data(kind):
                raise UnsupportedError(f"a {container.cls.__name__} cannot hold {describe(kind)}")
            for place in places:
                self.widen(place, kind)


class Sampler(Observer):
    """Makes small objects on which to try an operation, to see what kind of thing it does.

    Numbers are all `number`, so that keys match. Each `variant` takes other options of a kind.
    """

    def __init__(
        self, contents: dict[Place, Kind], number: int, length: int, literal: bool
    ) -> None:
        super().__init__(contents)
        self.number, self.length, self.literal = number, length, literal

    def array_kind(self, array: Any) -> Kind:
        return Array(array.dtype.type, array.ndim, False)  # a tiny one is contiguous by luck

    def is_iterator(self, value: object) -> bool:
        return isinstance(value, Iterator)

    def of_any_length(self, items: tuple[Any, ...], place: Place) -> tuple[Any, ...]:
        """Mark a tuple whose length is only that of the samples."""
        kind = Container(tuple, frozenset([place]))
        self.known[id(items)] = items, kind
        self.note(kind, ITEMS, items)
        return items

    def variants(self, kind: Kind, depth: int = 0) -> int:
        inner: Iterable[Kind] = ()
        match kind:
            case Number(classes):
                return len(classes)
            case Maybe(present):
                return self.variants(present, depth) + 1
            case Either(options):
                return sum(self.variants(option, depth) for option in options)
            case Record(parts=parts):
                inner = parts
            case Container() if depth < 2:
                inner, depth = (self.held(kind, KEYS), self.held(kind, ITEMS)), depth + 1
        return max((self.variants(part, depth) for part in inner), default=1)

    def sample(self, kind: Kind, variant: int, depth: int = 0) -> Any:
        match kind:
            case Constant(value):
                if self.literal or type(value) not in (int, float, str):
                    return value
                return "1" if type(value) is str else type(value)(self.number)
            case Number(classes):
                return classes[variant % len(classes)](self.number)
            case Maybe(present):
                count = self.variants(present, depth)
                absent = variant % (count + 1) == count
                return None if absent else self.sample(present, variant % (count + 1), depth)
            case Either(options):
                each = [(o, n) for o in options for n in range(self.variants(o, depth))]
                return self.sample(*each[variant % len(each)], depth)
            case Record(cls) if cls in (range, slice):
                return slice(None) if cls is slice else range(self.length)
            case Record(cls, parts):
                values = [self.sample(part, variant, depth) for part in parts]
                return tuple(values) if cls is tuple else cls(*values)
            case Generator(bits):
                return np.random.Generator(bits(0))
            case Array(element, ndim):
                made: Any = np.full((self.length,) * ndim, self.number, element)
                if element not in NUMBERS or not ndim:
                    return made
            case Container():
                made = self._container(kind, variant, depth + 1)
        self.known[id(made)] = made, kind
        return made

    def _container(self, kind: Container, variant: int, depth: int) -> Any:
        keys, items = self.held(kind, KEYS), self.held(kind, ITEMS)
        filled = items != NEVER and depth < _DEEPEST // 2

        def item() -> Any:
            return self.sample(items, variant, depth)

        count = (self.length if depth == 1 else 2) * filled
        if kind.cls not in MAPPINGS:
            return COLLECTIONS.get(kind.cls, tuple)([item() for _ in range(count)])
        pairs = {self.sample(keys, variant, depth): item()} if count and keys != NEVER else {}
        if kind.cls is defaultdict:
            return defaultdict(item, pairs) if filled else defaultdict()
        mapping: type = kind.cls
        return mapping(pairs)
