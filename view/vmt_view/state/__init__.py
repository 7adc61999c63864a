"""What is being looked at, as plain values that need no window."""
