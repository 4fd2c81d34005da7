"""Finding an agent's action values, whatever it calls them, and watching them change."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ..mdp.table import Floats
from .attributes import tables_of, vectors_of
from .candidate import Candidate, CannotTell, Trial
from .scenes import Chains, Lottery

DISCOUNT_NAMES = "gamma", "discount", "discount_factor", "discount_rate"
STEP_SIZE_NAMES = "alpha", "lr", "learning_rate", "step_size", "stepsize", "eta"
# Far enough from 1 for its absence to show, even in values that have not quite settled.
_PLAIN_DISCOUNT = 0.7


def find_value_tables(candidate: Candidate) -> tuple[str, ...]:
    """The name of the table that policy() is greedy in, or of two whose sum it is greedy in."""
    trial = candidate.start(Lottery(candidate.seed), 400)
    snapshots, policies = [], []
    for episode in range(80, trial.episodes + 1, 16):
        trial.run_until(episode)
        policies.append(trial.policy())
        snapshots.append(tables_of(trial.agent, trial.shape))
    policy = np.concatenate(policies)
    histories = {
        name: np.concatenate([tables[name] for tables in snapshots])
        for name in snapshots[0]
        if all(name in tables for tables in snapshots)
    }
    names = [name for name, rows in histories.items() if _could_follow_rewards(rows)]
    if np.mean(policy.max(axis=1) == 1) < 0.5:
        # A policy of probabilities often comes from preferences, which need not estimate anything.
        names = [name for name in names if name.lower().startswith("q")]
    enough_alone = [name for name in names if _is_greedy(policy, histories[name])]
    # Pairs come first, since the mean of Double Q's two tables would blur what each of them does.
    for first, second in combinations([name for name in names if name not in enough_alone], 2):
        if _is_greedy(policy, histories[first] + histories[second]):
            return first, second
    if not enough_alone:
        raise CannotTell
    return (enough_alone[0],)


def _could_follow_rewards(rows: Floats) -> bool:
    """The lottery pays fractions, so a table of whole numbers is a count."""
    return bool((np.ptp(rows, axis=1) > 0).any() and (rows % 1 > 0).any())


def _is_greedy(policy: Floats, values: Floats) -> bool:
    ranked = np.sort(values, axis=1)
    has_one_best = ranked[:, -1] > ranked[:, -2]
    agrees = policy.argmax(axis=1) == values.argmax(axis=1)
    return bool(has_one_best.sum() >= 50 and agrees[has_one_best].all())


def read(trial: Trial, names: tuple[str, ...]) -> Floats:
    """The named tables as they are now, indexed by table, state and action."""
    tables = tables_of(trial.agent, trial.shape)
    return np.array([tables[name] for name in names])


@dataclass(frozen=True)
class Measurements:
    """What an agent made of `Chains`.

    Each weight is a difference between two states, so that a bonus on every step cancels out.
    """

    #: The agent as it was measured, perhaps with a lower gamma, and the names of its tables.
    candidate: Candidate
    tables: tuple[str, ...]
    #: What the agent says it uses, if it has a setting or an attribute with a usual name.
    gamma: float | None
    alpha: float | None
    #: Indexed by table and state: the values at the end of the steady episodes.
    settled: Floats
    #: Indexed by episode, table and state: `settled`, and then the values after each surprise.
    surprised: Floats
    #: Whether some other table has about the right values, as a critic's would.
    has_critic: bool

    def _gap(self, state: int, other: int) -> float:
        return float(np.mean(self.settled[:, state] - self.settled[:, other]))

    @property
    def last_reward_weight(self) -> float:
        """The worth of a reward of 1 that ends the episode. It should be 1."""
        return self._gap(Chains.WIN, Chains.DRAW)

    @property
    def reward_weight(self) -> float:
        """The worth of a reward of 1 on the way. It should be 1."""
        return self._gap(Chains.PAID, Chains.BEFORE_DRAW)

    @property
    def discount(self) -> float:
        """The share of the next state's value that a state gets. It should be gamma."""
        if not abs(self.last_reward_weight) > 1e-9:
            return np.nan
        return self._gap(Chains.BEFORE_WIN, Chains.BEFORE_DRAW) / self.last_reward_weight

    @property
    def step_sizes(self) -> Floats:
        """For each update after a surprise, the share of the way to its target that it went."""
        win, draw = self.settled[:, Chains.WIN], self.settled[:, Chains.DRAW]
        targets = draw + np.outer(Chains.SURPRISES, win - draw)
        before, after = self.surprised[:-1, :, Chains.WIN], self.surprised[1:, :, Chains.WIN]
        is_telling = (after != before) & (abs(targets - before) > 0.05 * abs(win - draw))
        return np.asarray((after - before)[is_telling] / (targets - before)[is_telling])

    @property
    def plans(self) -> bool:
        """Whether news of WIN reached the state before it, which was not visited again."""
        before_win = self.surprised[:, :, Chains.BEFORE_WIN]
        return bool((before_win != before_win[0]).any())


def measure(candidate: Candidate) -> Measurements:
    names = find_value_tables(candidate)
    for name in DISCOUNT_NAMES:
        gamma = candidate.settings.get(name)
        if isinstance(gamma, float) and _PLAIN_DISCOUNT < gamma < 1:
            candidate = candidate.with_setting(name, _PLAIN_DISCOUNT)
    trial = candidate.start(Chains(), Chains.STEADY + len(Chains.SURPRISES))
    trial.run_until(Chains.STEADY)
    if any(map(_could_be_values, vectors_of(trial.agent, Chains.n_states))):
        raise CannotTell  # an actor-critic: its table holds preferences
    others = [t for name, t in tables_of(trial.agent, trial.shape).items() if name not in names]
    history = []
    for episode in range(Chains.STEADY, trial.episodes + 1):
        trial.run_until(episode)
        history.append(read(trial, names)[:, :, 0])
    return Measurements(
        candidate=candidate,
        tables=names,
        gamma=candidate.declared(trial.agent, DISCOUNT_NAMES),
        alpha=candidate.declared(trial.agent, STEP_SIZE_NAMES),
        settled=history[0],
        surprised=np.array(history),
        has_critic=any(_could_be_values(table[:, 0]) for table in others),
    )


def _could_be_values(values: Floats) -> bool:
    return bool(abs(values[Chains.WIN] - 1) < 0.1 and 0 < values[Chains.BEFORE_WIN] < 1.1)
