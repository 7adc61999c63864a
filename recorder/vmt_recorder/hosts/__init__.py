"""Adapters: everything that one kind of simulator does differently from another."""
