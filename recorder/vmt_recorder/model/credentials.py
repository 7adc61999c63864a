"""Finding passwords, API keys and tokens in a model's text, so that no recording holds them.

In an economy, `token`, `secret` and `credential` are also ordinary words. So numbers are never
credentials, and under those names a label such as "ETH" or "high_school" is not one either.
"""

import os
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from vmt_recorder.model.copies import Copy
from vmt_recorder.model.large_integers import EXACT_SUFFIX
from vmt_recorder.model.values import Coded

REDACTED = "[redacted]"
"""What a recording holds in place of a credential."""

# Names are matched in snake case. A word counts for most where it ends the name or a dotted part.
_NAME_END = r"s?(_(id|value|str|\d+))?(\.|$)"
_SURE_WORDS = (
    r"(pass_?(word|wd|phrase|code)|(?<![a-z])pwd?|authorization|connection_string"
    r"|(api|access|auth|secret|private|signing|bearer|refresh|session|client)_?(key|token|secret))"
)
_DOUBTFUL_WORDS = r"(token|secret|credential|(?<![a-z])(auth|cookie|pass))"
_LABEL = re.compile(
    r"0x[0-9a-fA-F]+|(?:(?:[^\W\d_]{1,15}+|\d{1,4}+|[a-zA-Z]{1,4}+\d{1,2}+)(?:[-_ ,./']++|$))*+"
)
"""Words and small numbers, as in `level-2` or `ERC20`; or an address on a blockchain."""
_LONG_CODE = re.compile(r"[\w+/=.:-]{16,}")

# The lookbehind keeps these from matching inside a word, or by chance inside base64 data.
_KNOWN_FORMATS = re.compile(
    r"""(?<![\w+/-])(?:
        (?:sk|rk|gsk|hf|gh[pousr]|github_pat|glpat|xox[abprs]|xai|pplx)[-_][\w-]{16,}
      | (?:AKIA|ASIA)[A-Z0-9]{16}\b | AIza[\w-]{30,}
      | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*
      | Bearer\ [\w.~+/=-]{12,}
      | -----BEGIN[A-Z\ ]*PRIVATE\ KEY-----[^-]*(?:-----END[A-Z\ ]*-----)?
    ) | (?<=://)[^/\s:@]*:[^/\s@]+(?=@)""",
    re.VERBOSE,
)
_ASSIGNMENT = re.compile(
    r"""(?<![\w-])([\w-]{0,40}(?:key|token|secret|password|passwd|pwd))(["']?\s?[=:]\s?["']?)"""
    r"""([^\s&"',;)}]+)""",
    re.IGNORECASE,
)
_CLUES = (
    *("sk-", "sk_", "rk-", "rk_", "hf_", "hf-", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_"),
    *("glpat", "xox", "xai", "pplx", "akia", "asia", "aiza", "eyj", "bearer ", "://"),
    *("key", "token", "secret", "passw", "pwd"),
)
"""Text that has none of these, in lower case, matches neither pattern. They are far quicker."""
_SHORTEST_REMEMBERED = 8
_MOST_REMEMBERED = 1_000
_MOST_CACHED = 10_000


def is_credential(name: str, text: str) -> bool:
    """Whether `text` is a credential as a whole, going by the name that it is kept under."""
    test = _test_for(name)
    return test is not None and text not in ("", REDACTED) and test(text)


def without_credentials(text: str) -> str:
    """Redact what can be recognised by itself: well-known key formats, and `password=...`."""
    if not _has_clue(text):
        return text
    return _ASSIGNMENT.sub(_redacted_assignment, _KNOWN_FORMATS.sub(_redacted_key, text))


def _has_clue(text: str) -> bool:
    return any(map(text.lower().__contains__, _CLUES))


@lru_cache(maxsize=4096)
def _test_for(name: str) -> Callable[[str], bool] | None:
    """The test of whether text under this name is a credential; None if the name gives no hint."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[^\w.]+", "_", name).lower()
    words = re.sub(r"_+(?=\.|$)", "", words)
    if re.search(_SURE_WORDS + _NAME_END, words):
        return bool
    if re.search(f"{_SURE_WORDS}_|{_DOUBTFUL_WORDS}{_NAME_END}", words):
        return _is_no_label
    if re.search(rf"{_DOUBTFUL_WORDS}_|(?<![a-z])key{_NAME_END}", words):
        return lambda text: bool(_LONG_CODE.fullmatch(text)) and _is_no_label(text)
    return None


def _is_no_label(text: str) -> bool:
    return not _LABEL.fullmatch(text)


class Redactor:
    """Replaces the credentials of one run with `REDACTED`.

    It remembers the credentials that it has seen, and those in the environment, so that it also
    finds them where they are quoted, as in an error message.
    """

    def __init__(self, environment: Mapping[str, str] = os.environ) -> None:
        self.names: set[str] = set()
        """The names of the values in which something has been replaced."""
        self.kept: set[str] = set()
        """The names of values that the user has asked to have recorded as they are."""
        self._secrets: set[str] = set()
        self._results: dict[tuple[str, str], str] = {}
        self._clean: dict[str, set[str | None]] = {}
        """For each column of states, the values that it last held which needed no change."""
        # In the environment, PWD is the working directory.
        self.remember({name: value for name, value in environment.items() if name != "PWD"})

    def remember(self, values: Mapping[Any, Any]) -> None:
        """Learn the credentials among these named values, which need not be recorded themselves."""
        for name, value in list(values.items()):
            if type(value) is str and is_credential(str(name), value):
                self._remember(value)

    def text(self, text: str, name: str = "") -> str:
        if (result := self._results.get((name, text))) is None:
            if name.partition(".")[0] in self.kept:
                return text
            if len(self._results) >= _MOST_CACHED:
                self._results.clear()
            result = self._redacted(text, name)
            self._results[name, text] = result
            if result != text and name:
                self.names.add(name)
        return result

    def data(self, value: Any, name: str = "") -> Any:
        """A copy of JSON data, in which a mapping's keys name its values."""
        if isinstance(value, str):
            return self.text(value, name)
        if isinstance(value, list):
            return [self.data(item, name) for item in value]
        # The keys of a model's wording are its reasons, such as `no_token`, and name no value.
        if isinstance(value, dict) and name != "wording":
            self.remember(value)
            # Every value under a key such as `api_keys` is a credential, whatever its own key.
            prefix = f"{name}." if _test_for(name) else ""
            return {key: self.data(item, f"{prefix}{key}") for key, item in value.items()}
        return value

    def states(self, agents: Copy) -> Copy:
        """The agents with their states redacted: the same object, if there was nothing to do."""
        for name in _states_to_check(tuple(agents)):
            column = agents[f"states.{name}"]
            if (redacted := self.column(column, name)) is not column:
                agents = agents | {f"states.{name}": redacted}
        return agents

    def column(self, column: Any, name: str) -> Any:
        """A redacted column of text: the same object, if there was nothing to do."""
        distinct = set(column.names if isinstance(column, Coded) else column)
        new = list(filter(None, distinct.difference(self._clean.get(name, ()))))
        if _test_for(name) is None and not self._may_hold_secret("\n".join(new)):
            new = []
        changed: dict[str | None, str] = {
            text: result for text in new if (result := self.text(text, name)) != text
        }
        self._clean[name] = distinct.difference(changed)
        if not changed:
            return column
        if isinstance(column, Coded):
            return column.map(lambda text: changed.get(text, text))
        return [changed.get(text, text) for text in column]

    def caveats(self) -> list[str]:
        """The sentence that tells a recording's reader what was replaced, if anything was."""
        if not self.names:
            return []
        return [f"Credentials are replaced with {REDACTED} in: {', '.join(sorted(self.names))}."]

    def _may_hold_secret(self, text: str) -> bool:
        return _has_clue(text) or any(map(text.__contains__, tuple(self._secrets)))

    def _redacted(self, text: str, name: str) -> str:
        if is_credential(name, text):
            self._remember(text)
            return REDACTED
        quoted = [secret for secret in tuple(self._secrets) if secret in text]
        for secret in sorted(quoted, key=len, reverse=True):
            text = text.replace(secret, REDACTED)
        return without_credentials(text)

    def _remember(self, secret: str) -> None:
        # A password such as "farmer" must not take that word out of every other text.
        is_distinctive = len(secret) >= _SHORTEST_REMEMBERED and _is_no_label(secret)
        if is_distinctive and secret not in self._secrets and len(self._secrets) < _MOST_REMEMBERED:
            self._secrets.add(secret)
            self._results.clear()
            self._clean.clear()


def redacted_by_form(value: Any, name: str) -> Any:
    """Redact JSON data by its names and its form alone, so that every process agrees."""
    return Redactor({}).data(value, name)


@lru_cache(maxsize=16)
def _states_to_check(columns: tuple[str, ...]) -> list[str]:
    """The names of the states among these columns, credentials first, as others may quote them."""
    states = [name for name in columns if name.startswith("states.")]
    names = [name.removeprefix("states.") for name in states if not name.endswith(EXACT_SUFFIX)]
    return sorted(names, key=lambda name: _test_for(name) is None)


def _redacted_key(match: re.Match[str]) -> str:
    return REDACTED if _is_no_label(match[0]) else match[0]


def _redacted_assignment(match: re.Match[str]) -> str:
    name, between, value = match.groups()
    return f"{name}{between}{REDACTED}" if is_credential(name, value) else match[0]
