"""The agent contract, and the loop that trains any agent that meets it."""
