"""The catalogue of diagrams. To add one, write its file in this folder and name it here."""

from importlib import import_module

from vmt_view.diagram import Diagram

_FILES = (
    "economy",
    "series",
    "by_kind",
    "utility",
    "price",
    "efficiency",
    "winners",
    "distribution",
    "lorenz",
    "inspector",
    "curves",
    "edgeworth",
    "supply_demand",
    "frontier",
)

_ALL: list[Diagram] = [import_module(f"{__name__}.{file}").DIAGRAM for file in _FILES]
DIAGRAMS = {diagram.name: diagram for diagram in _ALL}
"""Every diagram by name, in the order of the tabs. Used by `--panel`, lessons and `vmt figure`."""
