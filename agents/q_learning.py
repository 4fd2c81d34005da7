import squirrel_gym as sg


@sg.compiled(boundscheck=False)
class QLearning(sg.ValueAgent):
    """Learns the values of the greedy policy while it explores.

    Watkins (1989); Sutton and Barto (2018), equation 6.8.
    """

    def learn(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        terminated: bool,
        truncated: bool,
    ) -> None:
        future = 0.0 if terminated else sg.best_value(self.q[next_state])
        target = reward + self.gamma * future
        self.q[state, action] += self.alpha * (target - self.q[state, action])
