"""Finding passwords, API keys and tokens in a model's text, so that no recording holds them.

In an economy, `token`, `secret` and `credential` are also ordinary words. So numbers are never
credentials, and under those names plain words such as "ETH" or "PhD" are not either.
"""

import os
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from vmt_recorder.model.copies import Copy
from vmt_recorder.model.large_integers import EXACT_SUFFIX
from vmt_recorder.model.values import Coded

REDACTED = "[redacted]"
"""What a recording holds in place of a credential."""

# Names are matched in snake case, by the word that ends them or one of their dotted parts.
_NAME_END = r"s?(_(id|value|str|\d+))?(\.|$)"
_ANY_TEXT_IS_SECRET = re.compile(
    r"(pass_?(word|wd|phrase)|(?<![a-z])pwd_|authorization|connection_string"
    r"|(api|access|auth|secret|private|signing|bearer|refresh|session|client)_?(key|token|secret))"
    + _NAME_END
)
_ALL_BUT_A_WORD_IS_SECRET = re.compile(
    r"(?<![a-z])(token|secret|credential|auth|cookie)" + _NAME_END
)
_A_LONG_CODE_IS_SECRET = re.compile(r"(?<![a-z])key" + _NAME_END)
_PLAIN_WORDS = re.compile(r"(?:[^\W\d_]{1,15}+(?:[,.]? |\.?$))*+")
_LONG_CODE = re.compile(r"(?=.*\d)[\w+/=.:-]{16,}")

# The lookbehind keeps these from matching inside a word, or by chance inside base64 data.
_KNOWN_FORMATS = re.compile(
    r"""(?<![\w+/-])(?:
        (?:sk|rk|gsk|hf|gh[pousr]|github_pat|glpat|xox[abprs]|xai|pplx)[-_](?=[\w-]*[\dA-Z])[\w-]{16,}
      | (?:AKIA|ASIA)[A-Z0-9]{16}\b | AIza[\w-]{30,}
      | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*
      | Bearer\ [\w.~+/=-]{12,}
      | -----BEGIN[A-Z\ ]*PRIVATE\ KEY-----[^-]*(?:-----END[A-Z\ ]*-----)?
    ) | (?<=://)[^/\s:@]*:[^/\s@]+(?=@)""",
    re.VERBOSE,
)
_ASSIGNMENT = re.compile(
    r"""(?<![\w-])([\w-]{0,40}(?:key|token|secret|password|passwd))(["']?\s?[=:]\s?["']?)"""
    r"""([^\s&"',;)}]+)""",
    re.IGNORECASE,
)
_SHORTEST_REMEMBERED = 8
_MOST_REMEMBERED = 1_000
_MOST_CACHED = 10_000


def is_credential(name: str, text: str) -> bool:
    """Whether `text` is a credential as a whole, going by the name that it is kept under."""
    pattern = _secret_text_under(name)
    return pattern is not None and text != REDACTED and bool(pattern.fullmatch(text))


def without_credentials(text: str) -> str:
    """Redact what can be recognised by itself: well-known key formats, and `password=...`."""
    return _ASSIGNMENT.sub(_redacted_assignment, _KNOWN_FORMATS.sub(REDACTED, text))


@lru_cache(maxsize=4096)
def _secret_text_under(name: str) -> re.Pattern[str] | None:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[^\w.]+", "_", name).lower()
    words = re.sub(r"_+(?=\.|$)", "", words)
    if _ANY_TEXT_IS_SECRET.search(words):
        return re.compile(r".+", re.DOTALL)
    if _ALL_BUT_A_WORD_IS_SECRET.search(words):
        return re.compile(rf"(?!{_PLAIN_WORDS.pattern}$).+", re.DOTALL)
    return _LONG_CODE if _A_LONG_CODE_IS_SECRET.search(words) else None


class Redactor:
    """Replaces the credentials of one run with `REDACTED`.

    It remembers the credentials that it has seen, and those in the environment, so that it also
    finds them where they are quoted, as in an error message.
    """

    def __init__(self) -> None:
        self.names: set[str] = set()
        """The names of the values in which something has been replaced."""
        self.kept: set[str] = set()
        """The names of values that the user has asked to have recorded as they are."""
        self._secrets: set[str] = set()
        self._results: dict[tuple[str, str], str] = {}
        self._clean: dict[str, set[str | None]] = {}
        """For each column of states, the values that it last held which needed no change."""
        self.remember(os.environ)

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
            prefix = f"{name}." if _secret_text_under(name) else ""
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
        new = filter(None, distinct.difference(self._clean.get(name, ())))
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
        is_distinctive = len(secret) >= _SHORTEST_REMEMBERED and not _PLAIN_WORDS.fullmatch(secret)
        if is_distinctive and secret not in self._secrets and len(self._secrets) < _MOST_REMEMBERED:
            self._secrets.add(secret)
            self._results.clear()
            self._clean.clear()


@lru_cache(maxsize=16)
def _states_to_check(columns: tuple[str, ...]) -> list[str]:
    """The names of the states among these columns, credentials first, as others may quote them."""
    states = [name for name in columns if name.startswith("states.")]
    names = [name.removeprefix("states.") for name in states if not name.endswith(EXACT_SUFFIX)]
    return sorted(names, key=lambda name: _secret_text_under(name) is None)


def _redacted_assignment(match: re.Match[str]) -> str:
    name, between, value = match.groups()
    return f"{name}{between}{REDACTED}" if is_credential(name, value) else match[0]
