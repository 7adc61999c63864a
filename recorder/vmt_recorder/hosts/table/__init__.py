"""Reading a pandas table as a simulation run. Import this lazily, because it imports pandas."""
