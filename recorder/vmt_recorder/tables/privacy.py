"""Recognising the columns that identify the people who took part in an experiment."""

import re

import pandas as pd

from vmt_recorder.tables.table import Table

_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
IP_ADDRESS = re.compile(rf"(?<![\d.]){_OCTET}(?:\.{_OCTET}){{3}}(?![\d.]*\d)")

_PERSONAL_NAME = re.compile(
    r"""mturk | prolific | ^participant\.(label|code)$ | (player|participant)\.(full.?)?name$
    | (^|\.) ( ip.?addr(ess)? | e.?mail(.?address)? | (tele)?phone(.?(number|no))? | iban
        | (first|last|family|given|sur|experimenter).?name
        | student.?(id|no|number) | matric\w* ) \W* $""",
    re.VERBOSE | re.IGNORECASE,
)
_EMAIL_ADDRESS = re.compile(r"(?<=\w)@[\w-]+\.[a-z]", re.IGNORECASE)
_IPV6_ADDRESS = r"(?=.*::|(.*:){7})[\da-fA-F]{0,4}(:[\da-fA-F]{0,4}){2,7}"
_MTURK_WORKER_ID = r"A(?=.*\d)[\dA-Z]{11,20}"
_WHOLE_IDENTIFIER = re.compile(f"{_IPV6_ADDRESS}|{_MTURK_WORKER_ID}")
_MAX_SAMPLED_VALUES = 2000


def is_personal(table: Table, name: str) -> bool:
    """Return whether a column identifies people, by its name or by its values, and is not kept."""
    if name in map(table.named, table.options.keep):
        return False
    if _PERSONAL_NAME.search(name):
        return True
    if pd.api.types.is_numeric_dtype(column := table[name]):
        return False
    distinct = column.astype(str).unique() if column.dtype == object else column.unique()
    texts = list(map(str, distinct))
    sample = texts[:: len(texts) // _MAX_SAMPLED_VALUES + 1]
    return bool(
        _EMAIL_ADDRESS.search("\n".join(texts))
        or IP_ADDRESS.search("\n".join(sample))
        or any(map(_WHOLE_IDENTIFIER.fullmatch, (text for text in sample if len(text) < 50)))
    )


def report_personal(table: Table, names: list[str]) -> None:
    """Note that these columns were left out as personal, and how to keep one."""
    if names:
        table.report.columns["Left out, as personal"] += names
        flag = table.options.flag("keep", "COLUMN")
        table.report.notes.append(f"To record a personal column all the same, add {flag}.")
