"""The collector: a server that receives runs while they are recorded on other machines."""

from vmt_recorder.collector.collector import Collector, load_or_create_token
from vmt_recorder.collector.incoming_run import IncomingRun
from vmt_recorder.collector.server import CollectorServer
