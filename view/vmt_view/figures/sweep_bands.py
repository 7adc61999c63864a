"""A sweep's series as a drawing: for each setting, a mean over the seeds and a band around it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from vmt_assets import palette
from vmt_assets.themes import LIGHT, Theme
from vmt_recorder.model import Floats, Mask
from vmt_recorder.run import ModelClock
from vmt_recorder.sweeps import RunSeries, SweepSeries
from vmt_recorder.wording import format_count, join_words
from vmt_view.axes import Axis
from vmt_view.marks import Area, Chart, Drawing, Line, Mark, Points

_MAX_POINTS = 800
_MAX_SERIES = 4
_MAX_SETTINGS_IN_ONE_CHART = 4
_MAX_CHARTS = 12
_MAX_BANDS = 10
_MIN_SEEDS_FOR_PERCENTILES = 20
_COLORS = (palette.ORANGE, palette.GREEN, palette.PURPLE, palette.VERMILLION, palette.GREY)

Groups = dict[str, dict[str, list[RunSeries]]]
"""The runs of each setting, by the title of its chart and then by the label of its colour."""


class _Band(NamedTuple):
    """A series over one setting's seeds, at the steps or times `x`.

    `is_whole` says where no seed's run has ended, and `is_sparse` that a run lacked some values.
    """

    x: Floats
    mean: Floats
    low: Floats
    high: Floats
    is_whole: Mask
    is_sparse: bool


def draw_sweep(sweep: SweepSeries, title: str, theme: Theme) -> tuple[Drawing, str]:
    """Return a chart of each of the first few series, and a caption that explains its marks."""
    names = sweep.names[:_MAX_SERIES]
    groups = _group_runs(sweep.runs, split=len(names) == 1)
    colors = _choose_colors([*dict.fromkeys(label for g in groups.values() for label in g)], theme)
    seeds = [len(runs) for group in groups.values() for runs in group.values()]
    tail = 5 if min(seeds) >= _MIN_SEEDS_FOR_PERCENTILES else 0
    clock = _common_clock(sweep.runs, has_flows=bool(sweep.flows.intersection(names)))
    tables = {
        (name, part): {
            label: band
            for label, runs in group.items()
            if (band := _summarize(runs, name, tail, by_time=clock is not None))
        }
        for name in names
        for part, group in groups.items()
    }
    bands = [band for table in tables.values() for band in table.values()]
    x, charts = _x_axis(bands, clock), []
    for (name, part), table in tables.items():
        alike = [band for key in tables if key[0] == name for band in tables[key].values()]
        chart = _draw_chart(table, x, _y_axis(alike, name), colors)
        is_stacked = len(tables) > 1
        charts.append(replace(chart, title=part or name, shape="small") if is_stacked else chart)
    caption = _describe_marks(bands, seeds, tail, has_bands=len(colors) <= _MAX_BANDS)
    if sweep.left_out:
        caption += f" Left out: {format_count(len(sweep.left_out), 'failed or missing run')}."
    if others := sweep.names[_MAX_SERIES:]:
        caption += f" Not drawn: {join_words(others)}."
    return Drawing(title if names[1:] else f"{title}: {names[0]}", charts), caption


def _group_runs(runs: Sequence[RunSeries], *, split: bool) -> Groups:
    """Group runs by setting. With `split`, many settings of several keys get several charts."""
    settings = [each.run.setting for each in runs]
    counts = {key: len({repr(each.get(key)) for each in settings}) for key in settings[0]}
    keys = [key for key, count in counts.items() if count > 1]

    def label(setting: Mapping[str, object], keys: Sequence[str]) -> str:
        return ", ".join(f"{key} = {setting.get(key)}" for key in keys)

    chart_keys = sorted(keys, key=lambda key: -counts[key])[1:]
    setting_count, chart_count = (len({label(s, k) for s in settings}) for k in (keys, chart_keys))
    if not split or setting_count <= _MAX_SETTINGS_IN_ONE_CHART or chart_count > _MAX_CHARTS:
        chart_keys = []
    color_keys = [key for key in keys if key not in chart_keys]
    numeric = [key for key in keys if all(isinstance(s.get(key), int | float) for s in settings)]
    groups: Groups = {}
    for each in sorted(runs, key=lambda each: [each.run.setting[key] for key in numeric]):
        group = groups.setdefault(label(each.run.setting, chart_keys), {})
        group.setdefault(label(each.run.setting, color_keys), []).append(each)
    return groups


def _choose_colors(labels: list[str], theme: Theme) -> dict[str, str]:
    """Give each label a colour of the palette or, if there are too many, one along a ramp."""
    if len(labels) <= 1 + len(_COLORS):
        return dict(zip(labels, (theme.accent, *_COLORS), strict=False))
    # The ramp's yellow end cannot be seen on white.
    ramp = ("#440154", *palette.SEQUENTIAL_RAMP[:-1]) if theme is LIGHT else palette.SEQUENTIAL_RAMP
    return dict(zip(labels, palette.interpolate_colors(ramp, len(labels)), strict=True))


def _common_clock(runs: Sequence[RunSeries], *, has_flows: bool) -> ModelClock | None:
    """Return one of the runs' clocks if the runs can be compared at equal times, or else None.

    What happened in a step has no value between steps, so it needs clocks that tick together.
    """
    clocks = [each.shown_clock for each in runs if each.shown_clock]
    if len(clocks) < len(runs) or len({clock.title for clock in clocks}) > 1:
        return None
    return None if has_flows and not all(clock.is_regular for clock in clocks) else clocks[0]


def _summarize(runs: list[RunSeries], name: str, tail: float, *, by_time: bool) -> _Band | None:
    """Return a series' mean over runs, and a band that leaves out `tail` percent on each side."""

    def positions(each: RunSeries, steps: Floats) -> Floats:
        return each.shown_clock.time_at(steps) if by_time and each.shown_clock else steps

    recorded = [(each, *each.series[name]) for each in runs if name in each.series]
    if not recorded:
        return None
    places = [positions(each, steps.astype(np.float64)) for each, steps, _ in recorded]
    x = np.unique(np.concatenate(places))
    if len(x) > _MAX_POINTS:
        x = np.unique(x[x.searchsorted(np.linspace(x[0], x[-1], _MAX_POINTS)).clip(max=len(x) - 1)])
    table = np.full((len(recorded), len(x)), np.nan)
    for row, own, (each, _, values) in zip(table, places, recorded, strict=True):
        latest = own.searchsorted(x, side="right") - 1
        # Between events, the state of the last one holds.
        holds = by_time and each.shown_clock is not None and not each.shown_clock.is_regular
        known = (latest >= 0) & (x <= own[-1] if holds else own[latest] == x)
        row[known] = values[latest[known]]
    spans = np.array([positions(each, np.array(each.span, np.float64)) for each in runs])
    going = ((spans[:, :1] <= x) & (x <= spans[:, 1:])).sum(axis=0)
    low, high = np.nanpercentile(table, (tail, 100 - tail), axis=0)
    is_sparse = bool((np.isfinite(table).sum(axis=0) < going).any())
    return _Band(x, np.nanmean(table, axis=0), low, high, going == len(runs), is_sparse)


def _x_axis(bands: list[_Band], clock: ModelClock | None) -> Axis:
    """Return an axis that spans the bands. With a clock, its values are the clock's own times."""
    first, last = min(band.x[0] for band in bands), max(band.x[-1] for band in bands)
    last = last if last > first else first + 1
    if clock is None:
        return Axis(first, last, "Step", whole=True)
    times = np.unique(np.concatenate([[last], *(band.x for band in bands)]))
    return Axis(
        0,
        len(times) - 1,
        clock.title,
        clock=replace(clock, steps=np.arange(len(times)), times=times),
    )


def _y_axis(bands: list[_Band], name: str) -> Axis:
    """Return an axis that covers the bands and their means."""
    values = np.concatenate([[], *(each for b in bands for each in (b.low, b.mean, b.high))])
    low, high = (float(values.min()), float(values.max())) if len(values) else (0, 0)
    axis = Axis.covering(low, high, name)
    # A line along the bottom, such as a revenue of zero, would be hidden by the axis.
    if any((band.mean == axis.start).mean() > 0.5 for band in bands):
        return replace(axis, start=axis.start - (axis.end - axis.start) / 30)
    return axis


def _draw_chart(bands: dict[str, _Band], x: Axis, y: Axis, colors: dict[str, str]) -> Chart:
    """Return a chart of each setting's band, and over those its mean."""
    areas, lines = list[Mark](), list[Mark]()
    for label, band in bands.items():
        at, color = x.clock.step_at(band.x) if x.clock else band.x, colors[label]
        mean = np.column_stack((at, band.mean))
        if len(colors) <= _MAX_BANDS:
            outline = np.column_stack((np.r_[at, at[::-1]], np.r_[band.low, band.high[::-1]]))
            areas.append(Area("band", outline, color, 0.22 if len(colors) <= 4 else 0.13))
        if len(mean) == 1:
            lines.append(Points("mean", mean, color, label=label))
            continue
        if not band.is_whole.all():
            lines.append(Line("some runs", mean, color, 0.7))
        lines.append(
            Line("mean", np.where(band.is_whole[:, None], mean, np.nan), color, label=label)
        )
    return Chart(x, y, [*areas, *lines], now=x.end)


def _describe_marks(bands: list[_Band], seeds: list[int], tail: float, *, has_bands: bool) -> str:
    """Return sentences on what the lines and bands stand for, and on how many seeds."""
    if max(seeds) == 1:
        return "Each line is a single seed, so there is no band."
    count = " to ".join(f"{each:,}" for each in sorted({min(seeds), max(seeds)}))
    extent = f"the middle {100 - 2 * tail:g}% of them" if tail else "their lowest to highest"
    band = f"Band: {extent}." if has_bands else "There are too many settings to draw their bands."
    sentences = [f"Line: the mean of {count} seeds.", band]
    if not all(each.is_whole.all() for each in bands):
        sentences.append("A thin line has only the runs that had not yet ended.")
    if any(each.is_sparse for each in bands):
        sentences.append("A run counts only where it has a value.")
    return " ".join(sentences)
