"""When to ignore rewards, and go wherever the model knows least.

A bonus has to be measured in the rewards seen so far, so it cannot stand for a far larger one that
is still unseen: a trifle near the start would end the search for good. A survey needs no measure.
"""

import math

import numpy as np
from numpy.typing import NDArray

import squirrel_gym as sg

# A longer episode counts as several rounds, so that one survey cannot take up a whole run.
LONGEST_ROUND = 1000


class Surveys:
    """Makes a survey of some rounds: ever fewer, but never a last one.

    Of k rounds, `rate * sqrt(k)` are surveys while some state is unknown, and `rate * log(k)` once
    none is. A state is known when all its legal actions have been tried, or it ended an episode.
    """

    def __init__(self, legal: NDArray[np.bool_], rate: float) -> None:
        self.rate = sg.check_number("surveys", rate, 0)
        self.untried = legal.sum(axis=1)
        self.unknown_states = len(legal)
        self.rounds = self.surveys = self.steps_in_round = 0
        self.under_way = False

    def start_round(self) -> None:
        self.rounds, self.steps_in_round = self.rounds + 1, 0
        growth = math.sqrt(self.rounds) if self.unknown_states > 0 else math.log(self.rounds)
        self.under_way = self.surveys < self.rate * growth
        self.surveys += self.under_way

    def record(self, state: int, is_first_try: bool, next_state: int, terminated: bool) -> None:
        if is_first_try:
            self.cross_off(state, 1)
        if terminated:
            self.cross_off(next_state, self.untried[next_state])
        self.steps_in_round += 1
        if self.steps_in_round > LONGEST_ROUND:
            self.start_round()

    def cross_off(self, state: int, actions: int) -> None:
        if self.untried[state] > 0:
            self.untried[state] -= actions
            if self.untried[state] == 0:
                self.unknown_states -= 1
