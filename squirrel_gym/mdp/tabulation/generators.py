"""Stand-ins for NumPy's and Python's random generators, whose draws follow a script."""

import math
import random
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import BuiltinMethodType, MethodType
from typing import Any, NoReturn

import numpy as np
from gymnasium.utils import seeding

from ...user_code.tracebacks import line_of_user
from .errors import CarryOverError, FixedSeedError, Unfollowable
from .script import MAX_WAYS, Draw, Script, too_many_ways
from .uniform import Interval, Uniform

_Generator, _RandomState, _Random = np.random.Generator, np.random.RandomState, random.Random
GENERATOR_TYPES = _Generator, _RandomState, _Random


class Dice:
    """The few kinds of draw from which all others are built."""

    def __init__(self) -> None:
        self.script = Script()
        self._method, self._parts = "", 0
        #: The code of the functions whose results are cached.
        self.cached: set[object] = set()

    def begin(self, method: str) -> None:
        self._method, self._parts = method, 0
        for frame, _ in traceback.walk_stack(sys._getframe()) if self.cached else ():
            if frame.f_code in self.cached:
                raise Unfollowable(
                    f"{frame.f_code.co_name} draws{line_of_user(frame)} and is cached, so its "
                    "result outlasts the episode. Draw in reset, and keep the result in the env",
                    CarryOverError,
                )

    def _next(self) -> Draw:
        self._parts += 1
        return Draw(self._method, self._parts)

    def uniform(self, generator: object) -> Uniform:
        self.script.draws.append(interval := Interval(self.script, self._next(), generator))
        return Uniform(interval)

    def below(self, count: int) -> int:
        if count > MAX_WAYS:
            raise Unfollowable(too_many_ways(self._method, sys._getframe()))
        if count < 1:
            raise ValueError(f"{self._method}() has nothing to choose from")
        self.script.draws.append(draw := self._next())
        return self.script.pick([1 / count] * count, draw)

    def weighted(self, weights: Any) -> int:
        possible = [(index, weight) for index, weight in enumerate(map(float, weights)) if weight]
        total = math.fsum(weight for _, weight in possible)
        self.script.draws.append(draw := self._next())
        return possible[self.script.pick([weight / total for _, weight in possible], draw)][0]

    def distinct(self, count: int, size: int) -> list[int]:
        left = list(range(count))
        return [left.pop(self.below(len(left))) for _ in range(size)]


def _each(draw: Callable[..., Any], size: Any, dtype: Any, *parameters: Any) -> Any:
    """One draw for each element of `size` or of the `parameters`, as NumPy broadcasts them."""
    if size is None and all(map(np.isscalar, parameters)):
        return draw(*parameters)
    shape = np.broadcast_shapes(*map(np.shape, parameters)) if size is None else size
    result = np.empty(shape, dtype)
    spread = [np.broadcast_to(each, result.shape) for each in parameters]
    for index in np.ndindex(result.shape):
        result[index] = draw(*(each[index].item() for each in spread))
    return result[()] if size is None else result


def _until_negligible(first: float, ratio: Callable[[int], float]) -> list[float]:
    chances = [first]
    while len(chances) <= MAX_WAYS and (chances[-1] > 1e-18 or ratio(len(chances)) >= 1):
        chances.append(chances[-1] * ratio(len(chances)))
    return chances


class _NumPyDraws:
    """What `Generator` and `RandomState` share."""

    _dice: Dice

    def random(self, size: Any = None, dtype: Any = None) -> Any:
        return _each(lambda: self._dice.uniform(self), size, object)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        return _each(lambda a, b: self._dice.uniform(self) * (b - a) + a, size, object, low, high)

    def _integers(self, low: Any, high: Any, size: Any, dtype: Any, extra: int) -> Any:
        def draw(low: int, high: int) -> Any:
            number = int(low) + self._dice.below(int(high) - int(low) + extra)
            return number if dtype is int else np.dtype(dtype).type(number)

        return _each(draw, size, dtype, *((0, low) if high is None else (low, high)))

    def choice(
        self, a: Any, size: Any = None, replace: bool = True, p: Any = None, **how: Any
    ) -> Any:
        items, axis = np.asarray(a), how.get("axis", 0)
        count = items.shape[axis] if items.ndim else int(items)
        weights = None if p is None else np.array(p, np.float64)
        if weights is not None and not (
            weights.shape == (count,) and weights.min() >= 0 and abs(weights.sum() - 1) < 1e-3
        ):
            raise ValueError(f"p must be {count} probabilities that sum to 1")
        left = [] if replace else list(range(count))

        def draw() -> int:
            if weights is None:
                return self._dice.below(count) if replace else left.pop(self._dice.below(len(left)))
            index = self._dice.weighted(weights)
            weights[index] *= replace
            return index

        chosen = _each(draw, size, np.int64)
        return items.take(chosen, axis) if items.ndim else chosen

    def permutation(self, x: Any, axis: int = 0) -> Any:
        items = np.asarray(x) if np.ndim(x) else np.arange(x)
        return items.take(self._dice.distinct(*[items.shape[axis]] * 2), axis)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        if isinstance(x, np.ndarray):
            x[...] = _NumPyDraws.permutation(self, x, axis)
        else:
            for place, item in enumerate([x[i] for i in self._dice.distinct(len(x), len(x))]):
                x[place] = item

    def _binomial(self, n: int, p: float) -> int:
        p = min(float(p), 1.0)
        return self._dice.weighted(
            math.comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(n + 1)
        )

    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        return _each(self._binomial, size, np.int64, n, p)

    def multinomial(self, n: int, pvals: Any, size: Any = None) -> Any:
        weights = [*pvals[:-1], max(1 - math.fsum(pvals[:-1]), 0.0)]
        weights[-1] *= weights[-1] > 1e-13 or pvals[-1] > 0
        counts = np.zeros((*np.empty(() if size is None else size).shape, len(weights)), np.int64)
        for row in counts.reshape(-1, len(weights)):
            for _ in range(n):
                row[self._dice.weighted(weights)] += 1
        return counts

    def geometric(self, p: Any, size: Any = None) -> Any:
        def draw(p: float) -> int:
            return 1 + self._dice.weighted(_until_negligible(p, lambda _: 1 - p))

        return _each(draw, size, np.int64, p)

    def poisson(self, lam: Any = 1.0, size: Any = None) -> Any:
        def draw(mean: float) -> int:
            return self._dice.weighted(_until_negligible(math.exp(-mean), lambda k: mean / k))

        return _each(draw, size, np.int64, lam)


class _GeneratorDraws(_NumPyDraws):
    def integers(
        self, low: Any, high: Any = None, size: Any = None, dtype: Any = "i8", endpoint: int = 0
    ) -> Any:
        return self._integers(low, high, size, dtype, endpoint)

    def spawn(self, n_children: int) -> list[Any]:
        return [self] * n_children


class _RandomStateDraws(_NumPyDraws):
    random_sample = ranf = sample = _NumPyDraws.random

    def rand(self, *shape: int) -> Any:
        return _NumPyDraws.random(self, shape or None)

    def randint(self, low: Any, high: Any = None, size: Any = None, dtype: Any = int) -> Any:
        return self._integers(low, high, size, dtype, 0)

    def seed(self, seed: Any = None) -> None:
        _refuse_fixed_seed(seed)


class _PythonDraws:
    """Python builds its other discrete draws from `random` and `_randbelow`."""

    _dice: Dice

    def random(self) -> Any:
        return self._dice.uniform(self)

    def _randbelow(self, count: int) -> int:
        return self._dice.below(count)

    def getrandbits(self, k: int) -> int:
        return self._dice.below(1 << k)

    def seed(self, a: Any = None, version: int = 2) -> None:
        _refuse_fixed_seed(a)

    choice, choices, sample = _Random.choice, _Random.choices, _Random.sample
    randint, randrange = _Random.randint, _Random.randrange
    shuffle, uniform = _Random.shuffle, _Random.uniform


def _refuse_fixed_seed(seed: object) -> None:
    if seed is not None:
        raise Unfollowable(
            f"it seeds a generator with {seed!r:.40}{line_of_user(sys._getframe())}, so what is "
            "drawn afterwards is not left to chance. Seed only with the seed that reset is given",
            FixedSeedError,
        )


class Scripted:
    """Marks the stand-ins, which are also instances of the classes that they stand in for."""

    _dice: Dice


def _scripted_class(real: type, draws: type) -> Any:
    def announced(name: str) -> Callable[..., Any]:
        method = getattr(draws, name, None)

        def call(self: Scripted, *arguments: Any, **keywords: Any) -> Any:
            if method is None:
                _refuse_method(name)
            if sys._getframe(1).f_globals is not vars(random):  # as when randint calls randrange
                self._dice.begin(name)
            return method(self, *arguments, **keywords)

        return call

    public = {name for name in (*dir(real), *dir(draws)) if not name.startswith("_")}
    names = (name for name in public if callable(getattr(real, name, announced)))
    members = {name: announced(name) for name in names}
    if real is _Random:  # or it would derive its own from getrandbits
        members["_randbelow"] = _PythonDraws._randbelow
    return type(real.__name__, (Scripted, draws, real), members)


def _refuse_method(name: str) -> NoReturn:
    raise Unfollowable(
        f"it calls {name}(){line_of_user(sys._getframe())}, whose outcomes cannot be listed. Only "
        "discrete draws, and uniform ones that are compared with bounds, can be followed"
    )


_CLASSES = {
    real: _scripted_class(real, draws)
    for real, draws in zip(
        GENERATOR_TYPES, (_GeneratorDraws, _RandomStateDraws, _PythonDraws), strict=True
    )
}


def state_of(generator: Any) -> Any:
    if isinstance(generator, _Random):
        return generator.getstate()
    is_legacy = isinstance(generator, _RandomState)
    return generator.get_state(legacy=False) if is_legacy else generator.bit_generator.state


def set_state(generator: Any, state: Any) -> None:
    if isinstance(generator, _Random):
        generator.setstate(state)
    elif isinstance(generator, _RandomState):
        generator.set_state(state)
    else:
        generator.bit_generator.state = state


class Generators:
    """Scripted versions of every generator, and of the functions that draw from or make one."""

    def __init__(self, dice: Dice) -> None:
        self._dice, self._thread = dice, threading.get_ident()
        self._patches: list[tuple[Any, str, Any, Any]] = []
        for module, real in ((np.random, _RandomState), (random, _Random)):
            scripted = self.make(real)
            for name in vars(type(scripted)).keys() & vars(module).keys():
                if not name.startswith("_") and not name.endswith("state"):
                    self._plan_patch(module, name, getattr(scripted, name))
            self._plan_maker(module, real.__name__, scripted)
        self._plan_maker(np.random, "default_rng", self.make_default())
        self._plan_maker(seeding, "np_random", (self.make_default(), 0))
        self._functions = {id(real): patch for *_, real, patch in self._patches}

    def make(self, real: type) -> Any:
        seed = np.random.PCG64(0) if real is not _Random else None
        scripted = _CLASSES[real].__new__(_CLASSES[real])
        if seed:
            real.__init__(scripted, seed)  # type: ignore[misc]
        scripted._dice = self._dice
        return scripted

    def make_default(self) -> Any:
        return self.make(_Generator)

    def replacement(self, value: Any) -> Any:
        """The stand-in for a generator, one of its methods, or a function that draws; else None."""
        owner = value.__self__ if isinstance(value, MethodType | BuiltinMethodType) else value
        real = next((kind for kind in GENERATOR_TYPES if isinstance(owner, kind)), None)
        if real is None:
            return self._functions.get(id(value))
        return self.make(real) if owner is value else getattr(self.make(real), value.__name__)

    @contextmanager
    def installed(self) -> Iterator[None]:
        with ExitStack() as stack:
            for module, name, real, patch in self._patches:
                stack.callback(setattr, module, name, real)
                setattr(module, name, patch)
            yield

    def _plan_patch(self, module: Any, name: str, ours: Callable[..., Any]) -> None:
        real = getattr(module, name)

        def patch(*arguments: Any, **keywords: Any) -> Any:
            return (ours if threading.get_ident() == self._thread else real)(*arguments, **keywords)

        if isinstance(real, type):  # it must stay a class, for isinstance
            new = staticmethod(lambda _, *arguments, **keywords: patch(*arguments, **keywords))
            self._patches.append((module, name, real, type(name, (real,), {"__new__": new})))
        else:
            self._patches.append((module, name, real, patch))

    def _plan_maker(self, module: Any, name: str, scripted: object) -> None:
        """A generator that is made with a seed of its own draws the same each time, so is kept."""
        real = getattr(module, name)

        def make(seed: Any = None) -> Any:
            return scripted if seed is None else real(seed)

        self._plan_patch(module, name, make)
