"""When an env's table may stand in for stepping it."""

import inspect
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

import gymnasium as gym
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit

from .adapters import ADAPTERS, adapter_for
from .reset_options import ResetOptions
from .table_env import TableEnv

Env = gym.Env[Any, Any]

DEFAULT_STEP_LIMIT = 1000
KNOWN_PACKAGES = ("gymnasium", __name__.partition(".")[0])
KNOWN_ENVS = tuple(adapter.kind for adapter in ADAPTERS)
STANDARD_WRAPPERS = (TimeLimit, OrderEnforcing, PassiveEnvChecker)
# These change no outcome, so P still holds. They have to see every step, though.
OBSERVING_WRAPPERS = (
    gym.wrappers.HumanRendering,
    gym.wrappers.RecordEpisodeStatistics,
    gym.wrappers.RecordVideo,
    gym.wrappers.RenderCollection,
)


# A subclass may replace these and still step as its base does.
_HARMLESS = {"close", "follows_table", "goal_states", "metadata", "render", "fixed_map"}


def layers(env: Env) -> Iterator[Env]:
    """Each wrapper from the outside in, then the env itself."""
    while isinstance(env, gym.Wrapper):
        yield env
        env = env.env
    yield env


def name_of(env: Env) -> str:
    base = env.unwrapped
    if base.spec:
        return base.spec.id
    return base.name if isinstance(base, TableEnv) else type(base).__name__


def stated_step_limit(env: Env) -> int | None:
    """The smallest limit of any layer, though `spec` can report another."""
    limits = [each._max_episode_steps for each in layers(env) if isinstance(each, TimeLimit)]
    own = env.unwrapped.step_limit if isinstance(env.unwrapped, TableEnv) else None
    return min(filter(None, [*limits, own]), default=None)


def added_wrappers(env: Env) -> list[type]:
    """The wrappers beyond those that `gym.make` always applies."""
    *wrappers, _ = map(type, layers(env))
    return [wrapper for wrapper in wrappers if wrapper not in STANDARD_WRAPPERS]


def publisher(env: Env) -> Env:
    """The outermost wrapper that has a `P` of its own, or else the env itself."""
    *wrappers, base = layers(env)
    return next((w for w in wrappers if inspect.getattr_static(w, "P", None) is not None), base)


def needs_checking(env: Env) -> bool:
    """Whether code that we do not know has a part in its steps, or in its table."""
    source = publisher(env)
    kind = type(source)
    if kind.step is gym.Env.step:  # it is only a table, with no steps to compare
        return False
    known = [base for base in kind.__mro__ if _is_known(base)]
    if isinstance(source, gym.Wrapper) or not issubclass(kind, (*KNOWN_ENVS, *_ours(known))):
        return True
    own = {name for base in kind.__mro__ if not _is_known(base) for name in vars(base)}
    replaced = own & {name for base in known for name in vars(base) if not name.startswith("__")}
    return bool((replaced | own & {"P", "__getattribute__", "__setattr__"}) - _HARMLESS)


def _is_known(kind: type) -> bool:
    return kind.__module__.partition(".")[0] in (*KNOWN_PACKAGES, "builtins", "typing")


def _ours(kinds: list[type]) -> list[type]:
    return [kind for kind in kinds if kind.__module__.partition(".")[0] == KNOWN_PACKAGES[1]]


def claims_to_follow_table(env: Env) -> bool:
    kind = type(env.unwrapped)
    is_table = all(getattr(kind, name) is getattr(TableEnv, name) for name in ("step", "reset"))
    # Looked up on the class itself: a subclass may step differently, so it does not inherit trust.
    claims = kind in KNOWN_ENVS or is_table or bool(vars(kind).get("follows_table"))
    return claims and publisher(env) is env.unwrapped


def chosen_start(env: Env) -> int | None:
    """The state in which reset options start every episode, if that is known to be all they do."""
    # The outermost options replace any further in.
    given = next((each.options for each in layers(env) if type(each) is ResetOptions), None)
    base: Any = env.unwrapped
    offers = any("chosen_start" in vars(kind) for kind in _ours(list(type(base).__mro__)))
    if not (given and offers) or needs_checking(env):
        return None
    return int(base.chosen_start(given))


def why_table_misleads(env: Env) -> str | None:
    """Name a wrapper or option that makes the env behave differently from its P."""
    source = publisher(env)
    for wrapper in map(type, takewhile(lambda layer: layer is not source, layers(env))):
        if wrapper is ResetOptions:
            if chosen_start(env) is None:
                return "reset options can change behaviour that P does not show"
        elif wrapper not in (*STANDARD_WRAPPERS, *OBSERVING_WRAPPERS):
            return f"the wrapper {wrapper.__name__} can change behaviour that P does not show"
    if isinstance(source, gym.Wrapper):  # its P will be held against its steps
        return None
    adapter = adapter_for(type(env.unwrapped))
    if adapter and (option := adapter.unsafe_option(env.unwrapped)):
        return f"the option {option} can change behaviour that P does not show"
    for layer, method in replaced_methods(env):
        return f"{method} has been replaced on this {type(layer).__name__}"
    return None


def replaced_methods(env: Env) -> Iterator[tuple[Env, str]]:
    for layer in layers(env):
        for method in ("step", "reset"):
            if method in vars(layer) or _is_patched(type(layer), method):
                yield layer, method


def _is_patched(kind: type, method: str) -> bool:
    """Whether a class of Gymnasium's or ours has been given a method from elsewhere."""
    package = kind.__module__.partition(".")[0]
    source = getattr(getattr(kind, method), "__globals__", {}).get("__name__", "")
    return package in KNOWN_PACKAGES and source.partition(".")[0] not in KNOWN_PACKAGES


def why_table_is_untrusted(env: Env) -> str | None:
    """Say why the env must be stepped, or None if sampling its table gives the same bits."""
    if reason := why_table_misleads(env):
        return reason
    if wrappers := [kind for kind in added_wrappers(env) if kind is not ResetOptions]:
        return f"the wrapper {wrappers[0].__name__} has to see every step"
    if not claims_to_follow_table(env):
        return f"{type(env.unwrapped).__name__} does not declare follows_table = True"
    if env.render_mode == "human":
        return "it draws every step in a window"
    return None
