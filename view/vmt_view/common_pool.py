"""Recognising a run of a common pool: a shared resource, such as a fishery."""

from vmt_recorder.run import MetricSeries, RunReader


def has_common_pool(run: RunReader) -> bool:
    """Return whether a run records the stock and the total catch of a shared resource."""
    return {"stock", "harvested"} <= MetricSeries.for_run(run).series.keys()
