"""The agent contract, finding agents, and the episode loop that drives any of them."""
