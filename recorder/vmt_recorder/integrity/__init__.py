"""Checking a pair of files, and saving what a damaged one still holds."""
