"""The view state, the clock and the user's commands, as plain values that need no window."""
