"""The one table of diagrams. To add one, write its file in this folder and name it here."""

from importlib import import_module

from vmt_view.diagram import Diagram

_FILES = (
    "economy",
    "series",
    "utility",
    "price",
    "winners",
    "distribution",
    "lorenz",
    "inspector",
    "curves",
    "edgeworth",
    "supply_demand",
)

_ALL: list[Diagram] = [import_module(f"{__name__}.{file}").DIAGRAM for file in _FILES]
DIAGRAMS = {diagram.name: diagram for diagram in _ALL}
"""Feeds the tabs, in this order, and `--panel`, a lesson's `panel` and `vmt figure`."""
