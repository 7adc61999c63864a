"""From a table that some other program wrote to a recording."""
