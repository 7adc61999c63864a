"""The state of a simulation: its grid, its agents, and what each agent can see."""
