"""The state of a run: the grid, the agents, and what each can see."""
