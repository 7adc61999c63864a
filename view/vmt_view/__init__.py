"""What is on the screen, as data and without pygame: view state, styles, layouts and diagrams."""
