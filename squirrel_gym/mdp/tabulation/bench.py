"""The user's env, borrowed: its draws follow scripts, and afterwards all is as it was."""

import pickle
from collections.abc import Container, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from typing import Any

import gymnasium as gym

from ...global_random import GLOBAL_GENERATORS, GlobalRandom
from ...user_code.quiet import quietly
from .. import trust
from .errors import TabulateError
from .generators import Dice, Generators, state_of
from .namespaces import ABSENT, Entries
from .snapshot import holds_iterator
from .survey import Survey

_CHECKER: Any = gym.wrappers.PassiveEnvChecker
_NO_EFFECT = (*trust.STANDARD_WRAPPERS, *trust.OBSERVING_WRAPPERS)


class Bench:
    """`env` is the given one without the wrappers that change no outcome."""

    def __init__(self, given: trust.Env, options: Mapping[str, Any] | None = None) -> None:
        self.name, self.dice, self._options = trust.name_of(given), Dice(), options
        self._generators = Generators(self.dice)
        self._layers: list[Any] = []
        limits = []
        for layer in trust.layers(given):
            is_limit = type(layer) is gym.wrappers.TimeLimit
            # Further in, a wrapper may see the truncation, or take several steps at a time.
            if is_limit and not self._layers:
                limits.append(layer._max_episode_steps)  # type: ignore[attr-defined]
            elif is_limit or type(layer) not in _NO_EFFECT:
                self._layers.append(layer)
        self.env: trust.Env = self._layers[0]
        self.render_mode = self.env.render_mode  # the env has none while it is borrowed
        self.step_limit: int | None = min(limits, default=None)

    def reset(self, **arguments: Any) -> Any:
        if self._options is not None:
            arguments["options"] = deepcopy(dict(self._options))
        return self.env.reset(**arguments)

    @contextmanager
    def borrowed(self, render_mode: str | None = None) -> Iterator[Survey]:
        """Within this, the env may be stepped for real."""
        with GlobalRandom(0), quietly(), ExitStack() as stack:
            for wrapper, inner in zip(self._layers, self._layers[1:], strict=False):
                _replace(stack, wrapper, "env", inner)
            if self.env.render_mode != render_mode:
                _replace(stack, self._layers[-1], "render_mode", render_mode)
            survey = Survey(self._layers)
            stack.callback(survey.restore)
            yield survey

    @contextmanager
    def scripted(self, ignored: Container[str] = ()) -> Iterator[Survey]:
        """Within this, every generator that the env can reach follows `dice`."""
        with self.borrowed() as outer:
            for owner in outer.objects():
                if isinstance(owner, gym.Env | gym.Space) and not isinstance(owner, gym.Wrapper):
                    vars(owner)["_np_random"] = self._generators.make_default()
                elif isinstance(owner, gym.Wrapper) and type(owner.env) is _CHECKER:
                    owner.env = vars(owner.env)["env"]  # in an env that this one made for itself
            for variable in outer.variables():
                if scripted := self._generators.replacement(outer.first_value(variable)):
                    outer.namespaces[variable.namespace].write(variable.name, scripted)
            survey = Survey(self._layers)
            _refuse_iterators(survey, ignored)
            self.dice.cached = {getattr(f.__wrapped__, "__code__", None) for f, _ in survey.caches}
            # Those that could not be replaced, such as one in a list, must stay unused.
            real = [(each, state_of(each), "another library") for each in GLOBAL_GENERATORS]
            for variable in survey.variables():
                found = survey.parts(variable).generators.values()
                real += ((*each, survey.label(variable)) for each in found)
            with self._generators.installed():
                yield survey
            for generator, state, label in real:
                if has_drawn(generator, pickle.dumps(state)):
                    raise TabulateError(
                        f"it draws from a generator in {label}, which cannot be followed. Draw "
                        "from self.np_random"
                    )


def _refuse_iterators(survey: Survey, ignored: Container[str]) -> None:
    for variable in survey.variables():
        if (label := survey.label(variable)) not in ignored and variable.name not in ignored:
            for iterator in survey.parts(variable).iterators:
                raise TabulateError(holds_iterator(label, iterator))


def has_drawn(generator: object, pickled_state: bytes) -> bool:
    return pickle.dumps(state_of(generator)) != pickled_state


def _replace(stack: ExitStack, owner: object, name: str, value: object) -> None:
    entries = Entries(vars(owner))
    stack.callback(entries.write, name, entries.read().get(name, ABSENT))
    entries.write(name, value)
