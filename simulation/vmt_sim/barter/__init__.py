"""Foraging and bilateral barter."""
