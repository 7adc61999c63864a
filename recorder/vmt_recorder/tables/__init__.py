"""Importing tables and other programs' files as runs. Only `options` loads without pandas."""

from typing import TYPE_CHECKING

from vmt_recorder.lazy_imports import lazy_imports

if TYPE_CHECKING:
    from vmt_recorder.tables.class_market import ClassMarket, MarketEvent, MarketRound
    from vmt_recorder.tables.class_run import class_run
    from vmt_recorder.tables.importing import read_files, record_table
    from vmt_recorder.tables.options import ChoiceNeededError, ImportOptions
    from vmt_recorder.tables.writing import ImportedRun, import_destination, write_run
else:
    __getattr__, __dir__ = lazy_imports(__name__)
