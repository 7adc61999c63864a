"""The window, its screens, and what keys and the mouse do in them."""
