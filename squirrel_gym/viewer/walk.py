"""An env that is stepped one episode after another, whatever its spaces."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ..global_random import GlobalRandom
from ..mdp import trust
from ..mdp.old_api import check_reset_pair, explain_failure, require_env
from ..mdp.problem import Problem
from ..mdp.reading import read_policy
from ..mdp.space_advice import brief
from ..mdp.stepping import check_outcome
from ..mdp.success import Success
from ..validation import check_integer


class Walk:
    """Where the present episode has got to. The first `restart` seeds the env."""

    def __init__(self, env: trust.Env, seed: int) -> None:
        require_env(env)
        self.env, self.name, self.seed = env, trust.name_of(env), check_integer("seed", seed, 0)
        #: None if the observations or the actions cannot be numbered.
        self.problem: Problem | None = None
        with suppress(ValueError):
            self.problem = Problem(env)
        limit = self.problem.step_limit if self.problem else trust.stated_step_limit(env)
        self.step_limit = limit or trust.DEFAULT_STEP_LIMIT
        self.returns: list[float] = []
        self._generators, self._is_seeded = GlobalRandom(self.seed), False

    @property
    def state(self) -> int:
        assert self.problem is not None
        return self.problem.states.index(self.observation)

    @property
    def over(self) -> bool:
        return self.terminated or self.truncated

    @property
    def ending(self) -> str:
        return ending_in_words(self.terminated, self.success) if self.over else ""

    def restart(self) -> None:
        with self._calling("reset"):
            self.observation, info = self.env.reset(seed=None if self._is_seeded else self.seed)
        check_reset_pair(self.env, self.observation, info)
        self.steps, self.reward, self.total, self._is_seeded = 0, 0.0, 0.0, True
        self.terminated = self.truncated = False
        self.success: bool | None = None

    def step(self, action: Any) -> None:
        with self._calling("step"):
            self.observation, reward, terminated, truncated, info = self.env.step(action)
        check_outcome(self.env, reward, terminated, truncated)
        self.steps, self.reward = self.steps + 1, float(reward)
        self.total += self.reward
        self.terminated = bool(terminated)
        self.truncated = bool(truncated) or self.steps == self.step_limit
        if self.over:
            self.returns.append(self.total)
            self.success = Success(self.env).of(self.state if self.problem else None, info or {})

    @contextmanager
    def _calling(self, method: str) -> Iterator[None]:
        try:
            with self._generators:
                yield
        except Exception as error:
            if clearer := explain_failure(self.env, error, method):
                raise clearer from error
            raise


def ending_in_words(terminated: bool, success: bool | None) -> str:
    return "success" if success else "ended" if terminated else "out of steps"


class Actor:
    """Chooses a walk's actions by a policy."""

    def __init__(self, given: Any, walk: Walk) -> None:
        self._walk = walk
        #: None if the env's states cannot be numbered.
        self.policy = read_policy(given, walk.problem) if walk.problem else None
        if self.policy is None and (not callable(given) or isinstance(given, type)):
            raise TypeError(
                f"the observations or actions of {walk.name} cannot be numbered, so its policy "
                f"must be a function from observation to action, not {brief(given)}"
            )
        self._choose: Callable[..., Any] = self.policy.follower(walk.seed) if self.policy else given
        # Apart from the env's, so that the env can repeat an episode without the policy.
        self._generators = GlobalRandom(~walk.seed)

    def act(self) -> Any:
        walk = self._walk
        with self._generators:
            if walk.problem:
                return walk.problem.actions.element(self._choose(walk.state, walk.steps))
            return self._choose(walk.observation)
