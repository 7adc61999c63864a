"""Foraging, and barter in pairs: every agent decides, then every agent acts."""
