"""RiverSwim."""

from .benchmark import BenchmarkEnv

_BANK_REWARD, _SOURCE_REWARD = 0.005, 1.0


class RiverSwimEnv(BenchmarkEnv):
    """A small reward at hand, and a large one against the current: a test of exploration.

    Observations: `Discrete(6)`, the place in the river. Every episode starts in 0.

    Actions: `Discrete(2)`. 0 swims left, and always arrives. 1 swims right: it arrives with chance
    0.35, stays with 0.6 and falls back with 0.05. In state 0 it arrives with 0.6 and stays with
    0.4, and in state 5 it stays with 0.6 and falls back with 0.4.

    Rewards: 0.005 for swimming left in state 0, 1 for swimming right in state 5, and otherwise 0.

    Endings: none. `squirrel/RiverSwim-v0` truncates after 20 steps, where the ceiling is 3.397264.
    `gym.make` takes `max_episode_steps` to change that limit.

    Args:
        render_mode: Only None, since it draws nothing.

    Example:
        >>> round(sg.evaluate([0] * 6, "squirrel/RiverSwim-v0").mean_return, 3)
        0.1
    """

    def __init__(self, render_mode: None = None) -> None:
        left = [
            [(1.0, max(state - 1, 0), _BANK_REWARD * (state == 0), False)] for state in range(6)
        ]
        moves = [
            {0: 0.4, 1: 0.6},
            *({state - 1: 0.05, state: 0.6, state + 1: 0.35} for state in range(1, 5)),
            {4: 0.4, 5: 0.6},
        ]
        right = [
            [(chance, to, _SOURCE_REWARD * (state == 5), False) for to, chance in chances.items()]
            for state, chances in enumerate(moves)
        ]
        super().__init__(list(zip(left, right, strict=True)), render_mode)
