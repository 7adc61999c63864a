"""A whole run: its steps, and the changes that its scenario makes between them."""
