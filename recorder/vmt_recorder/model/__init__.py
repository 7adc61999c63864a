"""What a recording holds, as plain records and as NumPy columns."""
