"""Colours and sizes for several kinds of agent, so that each kind shows its own variation."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from vmt_recorder.model import Floats
from vmt_view.encoding import Channel
from vmt_view.features import Feature, Kinds
from vmt_view.fitted_axes import finite_values
from vmt_view.meanings import Topic, meaning_of
from vmt_view.scales import NumericScale, is_flag
from vmt_view.survey import Survey

T = TypeVar("T")
Choices = Mapping[str | None, Feature]
"""The feature that each kind of agent shows."""

_MAX_SCALES = 4
"""The legend has room for this many colour bars."""
_MAX_COMPARED_VALUES = 2000
_MIN_KEPT_CONTRAST = 0.3
"""A kind shares a scale if that leaves it this much of the contrast that its own scale gives."""


def default_colors(survey: Survey) -> Choices:
    """Choose a feature for each kind: a changing state, or else the quantity that matters most."""

    def rank(feature: Feature, kind: Survey) -> tuple[bool, ...]:
        variation = kind.variations[feature]
        is_state = variation.is_text and variation.changes
        topic = meaning_of(feature.name).topic
        is_known = topic < Topic.UNKNOWN and not variation.is_flag
        return topic is Topic.TALLY, not is_state, not variation.changes, not is_known

    return _choose(survey, rank)


def default_sizes(survey: Survey, colors: Choices) -> Choices:
    """Choose for each kind a second quantity, preferably one that adds up, or else a flag."""

    def rank(feature: Feature, kind: Survey) -> tuple[bool, ...] | None:
        variation, color = kind.variations[feature], colors.get(kind.agents.kind[0])
        if feature.is_text or color is None or _is_copy(feature, color, kind):
            return None
        meaning = meaning_of(feature.name)
        if meaning.topic is Topic.TALLY or (variation.is_flag and not variation.changes):
            return None
        # An agent with no value is drawn hollow, which would be the most striking thing about it.
        if not np.isfinite(feature.numbers(kind.agents)).all():
            return None
        return variation.is_flag, not meaning.adds_up

    return _choose(survey, rank)


def _choose(
    survey: Survey, rank: Callable[[Feature, Survey], tuple[bool, ...] | None]
) -> dict[str | None, Feature]:
    """Give each kind the varying feature of lowest `rank`. None rules a feature out.

    Among equals, one that a larger kind has taken, or that all kinds have, keeps the legend short.
    """
    chosen: dict[str | None, Feature] = {}
    for name, kind in survey.kinds.items():
        usable = (each for each, how in kind.variations.items() if how.is_meaningful)
        ranks = {each: rank(each, kind) for each in usable if kind.is_informative(each)}
        taken = set(chosen.values())
        common = {each for each in ranks if len(survey.kinds_with(each)) == len(survey.kinds)}
        order = {
            each: (own, meaning_of(each.name), each not in taken, each not in common)
            for each, own in ranks.items()
            if own is not None
        }
        if order:
            chosen[name] = min(order, key=order.__getitem__)
    return chosen


def _is_copy(feature: Feature, other: Feature, survey: Survey) -> bool:
    """Return True if two features have the same values, so that one adds nothing to the other."""
    if other.is_text:
        return False
    return np.array_equal(feature.numbers(survey.agents), other.numbers(survey.agents), True)


def with_other_kinds(choices: Choices, survey: Survey) -> Choices:
    """Give the kinds in which nothing varies, such as a lone bank, a feature that others show."""
    shown = dict.fromkeys(choices.values())
    found = {
        kind: next((each for each in shown if kind in survey.kinds_with(each)), None)
        for kind in survey.kinds
    }
    return {**choices, **{name: f for name, f in found.items() if f and name not in choices}}


def encode_by_kind(
    choices: Choices, survey: Survey, encode: Callable[[Feature, Survey], Channel[T]]
) -> tuple[Channel[T], ...]:
    """Return a channel for each chosen feature, or several if its kinds need different scales."""
    channels: list[Channel[T]] = []
    features = [*dict.fromkeys(choices.values())][:_MAX_SCALES]
    for index, feature in enumerate(features):
        room = _MAX_SCALES - len(channels) - len(features[index + 1 :])
        kinds = [kind for kind, each in choices.items() if each == feature]
        for group in kinds_on_one_scale(feature, kinds, survey, room):
            # A state has the same colours wherever it is shown.
            sample = survey if feature.is_text else survey.take(survey.agents.kind.equals(*group))
            is_for_all = len(group) == len(survey.kinds)
            channels.append(replace(encode(feature, sample), kinds=() if is_for_all else group))
    return tuple(channels)


def kinds_on_one_scale(
    feature: Feature, kinds: Iterable[str | None], survey: Survey, max_groups: int = _MAX_SCALES
) -> list[Kinds]:
    """Group kinds so that a scale for each group flattens none of them. Alike kinds share one."""
    if len(kinds := tuple(kinds)) < 2 or feature.is_text:
        return [kinds]
    values = {kind: _sample(feature.numbers(survey.kinds[kind].agents)) for kind in kinds}
    groups: list[list[str | None]] = []
    for kind in kinds:
        fits = [_kept_contrast([values[each] for each in (*group, kind)]) for group in groups]
        if fits and (max(fits) >= _MIN_KEPT_CONTRAST or len(groups) == max_groups):
            groups[int(np.argmax(fits))].append(kind)
        else:
            groups.append([kind])
    return [tuple(group) for group in groups]


def _sample(values: Floats) -> Floats:
    """Return evenly spaced quantiles of the finite values, in order."""
    values = np.sort(finite_values(values))
    return values[:: len(values) // _MAX_COMPARED_VALUES + 1]


def _kept_contrast(samples: Sequence[Floats]) -> float:
    """Return the least contrast that any kind has on a common scale, relative to its own scale."""
    if is_flag(pooled := np.concatenate(samples)):
        return 1
    common, kept = NumericScale.covering(pooled), [1.0]
    for values in filter(len, samples):
        ends = np.quantile(values, (0.1, 0.9))
        levels, own = common.levels(ends), NumericScale.covering(values).levels(ends)
        if levels.min() >= common.regular_count:
            return 0
        if contrast := abs(own[1] - own[0]):
            kept.append(abs(levels[1] - levels[0]) / contrast)
    return min(kept)
