"""Reading each kind of host (the user's simulation), and intercepting its steps."""

from vmt_recorder.hosts.adapter import HostAdapter
from vmt_recorder.hosts.arrays import ArrayAdapter
from vmt_recorder.hosts.object_adapter import MesaAdapter, ObjectAdapter
