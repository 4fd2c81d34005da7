"""Watching a policy, or an agent that is learning."""

import warnings
from collections.abc import Mapping
from typing import Any

from ..files import FilePath, write_atomically
from ..mdp.making import EnvLike
from ..mdp.problem import Problem
from ..mdp.reading import own_env
from ..mdp.trust import Env
from ..plugins.budget import DEFAULT_EPISODES
from ..plugins.discovery import find_agent
from ..render.window import start_display
from ..training.train import train
from ..validation import check_flag
from . import notebook
from .camera import source_of
from .learning import LearningPlayback
from .limits import check_gif_name
from .playback import Playback
from .rollouts import env_to_walk
from .walk import Walk


def watch(
    policy: Any,
    env: EnvLike | None = None,
    *,
    seed: int = 0,
    rollouts: int = 1,
    speed: float | None = None,
    overlay: bool = False,
    gif: FilePath | None = None,
    reset_options: Mapping[str, Any] | None = None,
    learning: bool = False,
    episodes: int | None = None,
    settings: Mapping[str, Any] | None = None,
) -> None:
    """Show a policy at play: in a window or, in a notebook, as an animation.

    Args:
        policy: Whatever `sg.rollout` takes, or the name or class of an agent to train first.
        env: An id, `file.py:Class`, `module:Class` or an instance, with or without a
            `render_mode`. A Run knows its own.
        seed: Seeds the env, the policy's random choices and any training.
        rollouts: Episodes to show; 0 for no end. An animation stops at 200 steps, with a warning.
        speed: Steps a second, from 0.25 to 64. The default is 3 or, for an env with no finite
            spaces, its `render_fps`.
        overlay: Whether to draw the policy's arrows and values on the map.
        gif: A file to record in, instead of opening a window.
        reset_options: Given to every `reset` as its `options`.
        learning: Whether to show the agent's arrows and values forming while it trains.
        episodes: Episodes of training; 10,000 by default.
        settings: The agent's settings, as in `{"alpha": 0.1}`.

    Returns:
        None, so that a notebook shows the animation once. `sg.rollout` gives an episode's data.

    Example:
        >>> env = gym.make("SquirrelMaze-custom-v0", maze=["SAG"])
        >>> sg.watch(sg.solve(env), env, overlay=True)
        >>> sg.watch("q-learning", env, learning=True, episodes=5, gif="learning.gif")
    """
    made = env_to_walk(own_env(policy, env), reset_options, draws=True)
    is_inline = notebook.in_notebook()
    if gif is not None:
        check_gif_name(gif)
    elif not is_inline:
        start_display()  # to fail before any training
    how = {"rollouts": rollouts, "speed": speed, "overlay": overlay}
    playback = playback_of(policy, made, seed, learning, episodes, settings, **how)
    if gif is None and not is_inline:
        return playback.in_window()
    film = playback.to_gif()
    if gif is not None:
        write_atomically(gif, film)
    if is_inline:
        notebook.display(film, playback.title)
    if not playback.finished:
        warnings.warn(
            f"the animation stops after {playback.most_gif_steps:,} steps. sg.rollout(policy, env) "
            "shows one longer episode",
            stacklevel=2,
        )


def playback_of(
    given: Any,
    env: Env,
    seed: int,
    learning: bool,
    episodes: int | None,
    settings: Mapping[str, Any] | None,
    **how: Any,
) -> Playback:
    """The show of a policy, or of an agent that has yet to be trained."""
    walk, learning = Walk(env, seed), check_flag("learning", learning)
    if not isinstance(given, str | type):
        if learning or episodes is not None or settings:
            raise ValueError(
                "learning, episodes and settings are for training, so name an agent, such as "
                "'q-learning'. To limit the show, use rollouts"
            )
        return Playback(given, walk, **how)
    if given == "optimal":
        raise ValueError("to watch the optimum, pass sg.solve(env) as the policy")
    agent, problem = find_agent(given), Problem(env)
    source_of(env)  # to fail before training
    episodes = DEFAULT_EPISODES if episodes is None else episodes
    if learning:
        return LearningPlayback(agent, problem, episodes, seed, settings or {}, **how)
    run = train(given, problem, episodes=episodes, seed=seed, settings=settings)
    return Playback(run, walk, **how)
