"""What is on the screen, as data: view state, looks, layouts and diagrams. It needs no pygame."""
