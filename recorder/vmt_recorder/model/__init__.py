"""The data model of a recording, as plain records and as NumPy columns."""
