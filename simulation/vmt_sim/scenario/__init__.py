"""The schema of scenario files, and the code that finds and loads them."""
