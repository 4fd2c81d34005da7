import squirrel_gym as sg


@sg.compiled(boundscheck=False)
class QLearning(sg.ValueAgent):
    """Learns the values of the greedy policy while it explores.

    Each step moves `q[state, action]` towards `reward + gamma * max(q[next_state])`.

    Watkins (1989); Sutton and Barto (2018), equation 6.8.

    Args:
        n_states, n_actions: The numbers of states and actions.
        rng: The agent's own random generator.
        alpha, gamma, epsilon, temperature, initial_q: As for `sg.ValueAgent`.

    Example:
        >>> agent = sg.make_agent("q-learning", 3, 2, seed=0, alpha=0.5, gamma=1)
        >>> agent.start_episode(0, 1)
        >>> agent.q[1] = [0.0, 8.0]
        >>> agent.learn(0, 1, 0.0, 1, terminated=False, truncated=False)  # from state 0 to 1
        >>> float(agent.q[0, 1])  # halfway to the best value of state 1
        4.0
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
