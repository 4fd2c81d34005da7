"""The agent contract, finding agents, and the training loop that drives any of them."""
