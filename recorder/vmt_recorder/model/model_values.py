"""The model's own values, such as a treasury or the date, as opposed to those of its agents."""

from collections.abc import Mapping
from datetime import UTC, date, datetime, time

from vmt_recorder.model.large_integers import exact_digits, is_large_integer
from vmt_recorder.model.values import as_float

ModelValue = float | str | date
ModelValues = Mapping[str, ModelValue]


def split_model_value(value: ModelValue | None) -> tuple[float | None, str | None]:
    """Return the number and the text under which a model value is stored.

    A date has both: its seconds since 1970 (in UTC unless it has a time zone), and its ISO text.
    So has an integer that a float would round.
    """
    if value is None or isinstance(value, str):
        return None, value
    if isinstance(value, date):
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), value.isoformat()
    return as_float(value), exact_digits(value) if is_large_integer(value) else None
