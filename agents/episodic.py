"""What the agents that plan backwards from the step limit share."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

import squirrel_gym as sg

from .induction import END, FIRST_STATE, UNKNOWN, Floats, Outcomes, induct, outcomes_of
from .model import COUNT, NEXT_FROM, NEXT_STATE, NONE, Model
from .surveys import Surveys

# The most values in `q`, which has one for each step, state and action: 256 MB.
MAX_VALUES = 2**25
# What an untried action is hoped to pay on every step left, in units. It must beat any known loop
# by enough to be worth the journey.
UNTRIED = 10.0
# The share of its worth that a reward loses at the far end of an exploring plan. Without this, the
# least bonus would make the agent loiter until the step limit.
HASTE = 0.01
# Planning may have cost this many backups, times the square root of the steps taken. Each step of
# a plan costs one for each outcome and action, and a fixed amount besides.
BACKUPS, FIXED_BACKUPS = 1e6, 500
# Values closer than this share of their size count as equal.
TIE = 1e-12


class EpisodicAgent:
    """Learns one model for all steps, and answers with that model's optimum for each step.

    A subclass explores: it adds `wants_plan` and `imagine_reward`. Rewards are counted in units
    of the largest seen, so that their scale does not matter.

    surveys: how often an episode ignores rewards and seeks the least tried actions; 0 for never
    lookahead: the most steps that a plan looks ahead
    """

    def __init__(
        self,
        n_states: int,
        n_actions: int,
        rng: np.random.Generator,
        task: sg.Task,
        *,
        surveys: float = 2.0,
        lookahead: int = 1000,
    ) -> None:
        if task.step_limit * n_states * n_actions > MAX_VALUES:
            raise ValueError(
                f"{type(self).__name__} has a value for each step, state and action, and at most "
                f"{MAX_VALUES:,} of them, but this task has {task.step_limit:,} steps, "
                f"{n_states:,} states and {n_actions:,} actions. Lower the step limit, or use an "
                "agent that does not count steps, such as model-based"
            )
        self.rng, self.legal, self.step_limit = rng, task.legal, task.step_limit
        self.depth = min(sg.check_integer("lookahead", lookahead, 1), task.step_limit)
        self.exploration = sg.Exploration(rng, epsilon=0.0)
        self.model = Model(n_states, n_actions)
        self.surveys = Surveys(task.legal, surveys)
        self.step = self.total_steps = self.backups = 0
        # Each state's column in a plan. One more entry follows, so that NONE indexes END.
        self.columns = np.append(np.full(n_states, UNKNOWN), END)
        self.states, self.width = np.zeros(FIRST_STATE + n_states, np.int64), FIRST_STATE
        # The exploring plan, and what it was made from.
        self.plan = np.zeros((0, n_actions, FIRST_STATE))
        self.planned_tries = np.zeros((n_states, n_actions), np.int64)
        self.plan_is_survey, self.plan_is_stale = False, True
        self.choices = np.zeros(n_actions)

    def wants_plan(self) -> bool:
        """Whether a new plan would be of use, at the start of a round that is no survey."""
        raise NotImplementedError

    def imagine_reward(self, state: int, action: int) -> float:
        """What to explore by, in units, for an action that has been tried."""
        raise NotImplementedError

    def imagine_outcomes(self, outcomes: Outcomes) -> Outcomes:
        return outcomes

    def mean_reward(self, state: int, action: int) -> float:
        return float(self.model.mean_reward[state, action] / self.model.reward_unit)

    def start_episode(self, episode: int, episodes: int) -> None:
        self.exploration.start_episode(episode, episodes)
        self.surveys.start_round()
        self.step = 0

    def act(self, state: int) -> int:
        sg.check_state(state)
        if len(self.plan) == 0 or (self.surveys.steps_in_round == 0 and self.plan_is_due()):
            self.replan()
        # A loop of the user's own may run past the limit. The count then starts again.
        left = min(self.step_limit - self.step % self.step_limit, self.depth) - 1
        for action in range(len(self.choices)):
            if not self.legal[state, action]:
                self.choices[action] = -math.inf
            elif self.is_outdated(state, action):
                self.choices[action] = self.revalue(state, action, left)
            else:
                self.choices[action] = self.plan[left, action, self.planned_column(state)]
        return self.exploration.choose(self.choices)

    def learn(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        terminated: bool,
        truncated: bool,
    ) -> None:
        if self.columns[state] == UNKNOWN:
            self.columns[state], self.states[self.width] = self.width, state
            self.width += 1
        is_first_try = self.model.tries[state, action] == 0 and self.legal[state, action]
        self.surveys.record(state, is_first_try, next_state, terminated)
        self.model.record(state, action, reward, next_state, terminated)
        if self.is_outdated(state, action):
            self.plan_is_stale = True
        self.step, self.total_steps = self.step + 1, self.total_steps + 1

    def planned_column(self, state: int) -> int:
        column = int(self.columns[state])
        return column if column < self.plan.shape[2] else UNKNOWN

    def is_outdated(self, state: int, action: int) -> bool:
        """Whether the action's tries have grown by more than a quarter since the plan."""
        return bool(4 * self.model.tries[state, action] > 5 * self.planned_tries[state, action])

    def revalue(self, state: int, action: int, left: int) -> float:
        """One backup on the present model, lest the agent repeat a let-down until the next plan."""
        model, future = self.model, 0.0
        outcome = model.first_from[state, action]
        while left > 0 and outcome != NONE:
            column = self.planned_column(model.outcomes[outcome, NEXT_STATE])
            if column != END:
                value = sg.best_value(self.plan[left - 1, :, column])
                future += model.outcomes[outcome, COUNT] * value
            outcome = model.outcomes[outcome, NEXT_FROM]
        future *= (1 - HASTE / self.depth) / model.tries[state, action]
        return self.exploring_reward(state, action) + float(future)

    def exploring_reward(self, state: int, action: int) -> float:
        tries = int(self.model.tries[state, action])
        if not self.legal[state, action]:
            return -math.inf
        if tries == 0:
            return UNTRIED
        return 1 / tries if self.plan_is_survey else self.imagine_reward(state, action)

    def plan_is_due(self) -> bool:
        if self.plan_is_survey and not self.surveys.under_way:
            return True  # whatever it costs, since a survey that went on would earn nothing
        is_wanted = self.surveys.under_way or self.wants_plan()
        return is_wanted and self.backups <= BACKUPS * math.sqrt(self.total_steps)

    def replan(self) -> None:
        self.plan_is_survey, self.plan_is_stale = self.surveys.under_way, False
        rewards = np.full((len(self.choices), self.width), UNTRIED)
        for column in range(FIRST_STATE, self.width):
            state = self.states[column]
            for action in range(len(rewards)):
                rewards[action, column] = self.exploring_reward(state, action)
                self.planned_tries[state, action] = self.model.tries[state, action]
        outcomes = outcomes_of(self.model, self.columns, self.width)
        if not self.plan_is_survey:
            outcomes = self.imagine_outcomes(outcomes)
        self.plan = induct(rewards, outcomes, self.depth, 1 - HASTE / self.depth)
        self.backups += self.depth * (len(outcomes[0]) + rewards.size + FIXED_BACKUPS)

    def solve_model(self) -> Floats:
        """The plan without exploration. An untried action pays the worst mean reward, or 0."""
        model, states = self.model, self.states[FIRST_STATE : self.width]
        worst = model.mean_reward.min(initial=0.0)
        rewards = np.full((len(self.choices), self.width), worst)
        rewards[:, FIRST_STATE:] = np.where(model.tries > 0, model.mean_reward, worst)[states].T
        return induct(rewards, outcomes_of(model, self.columns, self.width), self.depth, 1.0)

    def by_step(self, by_steps_left: NDArray[Any]) -> NDArray[Any]:
        return by_steps_left[np.minimum(np.arange(self.step_limit)[::-1], self.depth - 1)]

    @property
    def q(self) -> Floats:
        """The model's action values, for each step, state and action."""
        return self.by_step(self.solve_model().transpose(0, 2, 1))[:, self.columns[:NONE]]

    def policy(self) -> NDArray[Any]:
        """An action for each step and state."""
        q, columns = self.solve_model(), self.columns[:NONE]
        proven = self.legal & (self.model.tries > 0)
        allowed = np.where(proven.any(axis=1, keepdims=True), proven, self.legal)
        q[:, :, FIRST_STATE:][:, ~allowed[self.states[FIRST_STATE : self.width]].T] = -math.inf
        best, every = q.argmax(axis=1), np.arange(q.shape[2])
        # Of equal actions, keep the one that was best with less time, so as not to dawdle.
        for left in range(1, self.depth):
            top, kept = q[left, best[left], every], q[left, best[left - 1], every]
            best[left] = np.where(kept >= top - TIE * np.abs(top), best[left - 1], best[left])
        actions = np.where(columns == UNKNOWN, self.legal.argmax(axis=1), best[:, columns])
        n_states, n_actions = self.legal.shape
        if self.step_limit == n_states == n_actions:  # a square would be read as probabilities
            return self.by_step(np.eye(n_actions)[actions])
        return self.by_step(actions)
