"""The names of a run's features and kinds, cut to fit a legend but so that they still differ."""

from vmt_recorder.wording import abbreviate_names
from vmt_view.features import Feature, Kinds
from vmt_view.survey import Survey

_MAX_FEATURE_LETTERS, _MAX_KIND_LETTERS = 20, 16


class Titles:
    """What legends and charts call the features and the kinds of a survey."""

    def __init__(self, survey: Survey) -> None:
        self._features = abbreviate_names(survey.features, _MAX_FEATURE_LETTERS)
        self._kinds = abbreviate_names(filter(None, survey.kinds), _MAX_KIND_LETTERS)
        self._survey, self._has_kinds = survey, len(survey.kinds) > 1

    def kind(self, kind: str | None) -> str:
        if kind is None:
            return "others" if self._has_kinds else "agents"
        return self._kinds.get(kind, kind)

    def feature(self, feature: Feature, kinds: Kinds = ()) -> str:
        """Return a feature's title with any `kinds` that it is about, as in "Firm money"."""
        title, names = self._features.get(feature.name, feature.name), [*map(self.kind, kinds)]
        if not (names and self._has_kinds):
            return title
        if len(names) <= 2:
            return f"{', '.join(names)} {title}"
        others = [self.kind(kind) for kind in self._survey.kinds_with(feature) if kind not in kinds]
        if len(others) > 1:
            return f"{title} ({names[0]} and {len(names) - 1} more)"
        return f"{title} (not {others[0]})" if others else title
