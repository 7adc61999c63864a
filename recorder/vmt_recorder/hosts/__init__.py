"""Reading each kind of host (the user's simulation), and intercepting its steps."""

from typing import TYPE_CHECKING

from vmt_recorder.lazy_imports import lazy_imports

if TYPE_CHECKING:
    from vmt_recorder.hosts.adapter import HostAdapter
    from vmt_recorder.hosts.arrays import ArrayAdapter
    from vmt_recorder.hosts.object_adapter import MesaAdapter, ObjectAdapter
else:
    __getattr__, __dir__ = lazy_imports(__name__)
