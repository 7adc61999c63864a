"""Values over a range of steps, thinned to what a chart can show."""

from vmt_explorer.content.plain import Json, numbers
from vmt_recorder.progress import finished
from vmt_recorder.run.histories import Metrics, Overview
from vmt_recorder.run.run import Run
from vmt_recorder.run.series import Series

MOST_POINTS = 1_200


def economy_series(run: Run, first: int, last: int) -> Json:
    finished((overview := Overview(run, first)).catch_up(last))
    return {name: points_of(series) for name, series in overview.series.items()}


def metric_series(run: Run, first: int, last: int) -> list[Json]:
    finished((metrics := Metrics(run, first)).catch_up(last))
    return [{"name": name, **points_of(series)} for name, series in metrics.series.items()]


def utility_series(run: Run, agent_id: int, first: int, last: int) -> Json:
    series = Series(first)
    for steps, rows in run.track(agent_id, first, last):
        series.add(steps, rows.utility)
    return points_of(series)


def points_of(series: Series) -> Json:
    steps, values, thinned = series.extremes(MOST_POINTS)
    return {"steps": steps.tolist(), "values": numbers(values, 7), "thinned": thinned}
