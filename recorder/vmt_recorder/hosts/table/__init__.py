"""Reading a pandas table as a host. Import this package lazily, because it imports pandas."""
