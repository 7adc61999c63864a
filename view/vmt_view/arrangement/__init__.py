"""Where agents are drawn: at their recorded positions, in groups, or on a pair of axes."""
