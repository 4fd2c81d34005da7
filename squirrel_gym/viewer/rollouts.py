"""One episode of a policy, kept as data."""

import copy
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ..files import FilePath, write_atomically
from ..global_random import caller_paused
from ..mdp.making import EnvLike, check_reset_options, make_env
from ..mdp.problem import Problem
from ..mdp.reading import own_env
from ..mdp.reset_options import ResetOptions
from ..mdp.trust import Env
from .limits import check_gif_name
from .notebook import as_html
from .twins import twin_of
from .walk import Actor, Walk, ending_in_words


@dataclass(frozen=True, eq=False, repr=False)
class Rollout:
    """One episode, as `sg.rollout` returns it. In a notebook it shows as an animation.

    Attributes:
        states: The observations, from the first to the last: one more than the actions.
        actions: What was passed to each `step`.
        rewards: What each step earned.
        terminated: Whether the task came to an end.
        truncated: Whether time ran out.
        success: Whether the episode ended well; None if the env does not say.
        env_name: What messages call the env.
        seed: The seed that it was played with.

    Example:
        >>> env = gym.make("SquirrelMaze-custom-v0", maze=["SAG"])
        >>> episode = sg.rollout(lambda state: 0, env)  # always right
        >>> episode.actions, episode.rewards, episode.success
        ([0, 0], [50.0, 10.0], True)
    """

    states: list[Any]
    actions: list[Any]
    rewards: list[float]
    terminated: bool
    truncated: bool
    success: bool | None
    env_name: str
    seed: int
    #: Ways to get the env as it was before the episode. Only drawing calls them, in this order.
    _remakes: tuple[Callable[[], Env], ...] = field(kw_only=True)

    @property
    def total_reward(self) -> float:
        """The sum of the rewards, with no discount."""
        return sum(self.rewards)

    def save(self, path: FilePath, *, speed: float | None = None) -> None:
        """Write this episode as a GIF. A warning says if it is too long to show whole.

        Args:
            path: The file, such as "a.gif".
            speed: Steps a second, from 0.25 to 64.

        Raises:
            ValueError: If the env draws nothing, or does not repeat the episode from its seed.

        Example:
            >>> env = gym.make("SquirrelMaze-custom-v0", maze=["SAG"])
            >>> sg.rollout(sg.solve(env), env).save("best.gif")
        """
        check_gif_name(path)
        write_atomically(path, self._gif(speed))

    def _gif(self, speed: float | None) -> bytes:
        from .replay import replay_as_gif  # a rollout that is never drawn needs no pygame

        return replay_as_gif(self, self._remakes, speed)

    def _summary(self) -> str:
        steps = f"{len(self.actions):,} step{'s' * (len(self.actions) != 1)}"
        ending = ending_in_words(self.terminated, self.success)
        return f"Rollout on {self.env_name}: {steps}, return {self.total_reward:g}, {ending}"

    def __repr__(self) -> str:
        return f"<{self._summary()}>"

    def _repr_html_(self) -> str | None:
        from .camera import CannotDrawError

        try:
            return as_html(self._gif(None), self._summary())
        except CannotDrawError:
            return None
        except ValueError as error:
            warnings.warn(str(error), stacklevel=1)
            return None


def rollout(
    policy: Any,
    env: EnvLike | None = None,
    *,
    seed: int = 0,
    reset_options: Mapping[str, Any] | None = None,
) -> Rollout:
    """Play one episode by a policy. Nothing is drawn until it is saved or shown.

    Args:
        policy: An array of actions or probabilities, a Run, a Solution, a trained agent,
            `sg.greedy_policy(q)`, or a dict or function from observation to action. An env with
            no finite spaces, such as CartPole, takes only a function.
        env: An id, `file.py:Class`, `module:Class` or an instance. A Run knows its own.
        seed: Seeds the env, and the policy's random choices.
        reset_options: Given to `reset` as its `options`.

    Returns:
        The episode, with `states`, `actions`, `rewards`, `total_reward`, `terminated`,
        `truncated`, `success` and `save`.

    Example:
        >>> sg.rollout(sg.solve("SquirrelMaze-v0"), "SquirrelMaze-v0").total_reward
        210.0
    """
    env = own_env(policy, env)
    walk = Walk(env_to_walk(env, reset_options), seed)
    actor, remakes = Actor(policy, walk), [partial(twin_of, twin_of(walk.env))]
    if isinstance(env, str):  # some envs can draw only if they are made to
        remakes.append(partial(env_to_walk, env, copy.deepcopy(reset_options), draws=True))
    with caller_paused():
        walk.restart()
        # Copies, since an env may change one array in place and return it every time.
        states, actions, rewards = [copy.deepcopy(walk.observation)], [], []
        while not walk.over:
            action = actor.act()
            actions.append(copy.deepcopy(action))
            walk.step(action)
            states.append(copy.deepcopy(walk.observation))
            rewards.append(walk.reward)
    ending = walk.terminated, walk.truncated, walk.success
    return Rollout(states, actions, rewards, *ending, walk.name, walk.seed, _remakes=tuple(remakes))


def env_to_walk(env: EnvLike, reset_options: Mapping[str, Any] | None, draws: bool = False) -> Env:
    """The env itself, from any of the ways to give one."""
    if isinstance(env, str) and draws:
        from .camera import made_to_draw

        env = made_to_draw(partial(make_env, env))
    made = make_env(env) if isinstance(env, str) else env.env if isinstance(env, Problem) else env
    options = {} if reset_options is None else check_reset_options(reset_options)
    return ResetOptions(made, options) if options else made
