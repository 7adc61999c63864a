"""What both pages show, as plain data with every sentence already worded."""
