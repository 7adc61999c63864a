"""Diagrams as matplotlib figures. Importing matplotlib is slow, so import these where used."""
