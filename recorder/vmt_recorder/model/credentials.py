"""Redacting passwords, API keys and tokens from a model's text before it is recorded.

In an economy, `token`, `secret` and `credential` are also ordinary words. So numbers are never
credentials, and under those names a label such as "ETH" or "high_school" is not one either.
"""

import os
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from vmt_recorder.model.copies import PackedTable
from vmt_recorder.model.large_integers import EXACT_SUFFIX
from vmt_recorder.model.values import Categorical

REDACTED = "[redacted]"
"""The text that a recording stores in place of a credential."""

# Names are matched in snake case. A word is strongest evidence at the end of a name or dotted part.
_NAME_END = r"s?(_(id|value|str|\d+))?(\.|$)"
_CREDENTIAL_WORDS = (
    r"(pass_?(word|wd|phrase|code)|(?<![a-z])pwd?|authorization|connection_string"
    r"|(api|access|auth|secret|private|signing|bearer|refresh|session|client)_?(key|token|secret))"
)
_AMBIGUOUS_WORDS = r"(token|secret|credential|(?<![a-z])(auth|cookie|pass))"
_LABEL = re.compile(
    r"0x[0-9a-fA-F]+|(?:(?:[^\W\d_]{1,15}+|\d{1,4}+|[a-zA-Z]{1,4}+\d{1,2}+)(?:[-_ ,./']++|$))*+"
)
"""Matches harmless labels: words and small numbers (`level-2`, `ERC20`) or a blockchain address."""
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
_HINT_SUBSTRINGS = (
    *("sk-", "sk_", "rk-", "rk_", "hf_", "hf-", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_"),
    *("glpat", "xox", "xai", "pplx", "akia", "asia", "aiza", "eyj", "bearer ", "://"),
    *("key", "token", "secret", "passw", "pwd"),
)
"""A fast pre-check: text that has none of these, in any case, matches neither pattern above."""
_MIN_SECRET_LENGTH = 8
_MAX_SECRETS = 1_000
_MAX_CACHE_ENTRIES = 10_000


def is_credential(name: str, text: str) -> bool:
    """Return whether `text` is a credential, judging by the variable `name` that holds it."""
    test = _credential_test(name)
    return test is not None and text not in ("", REDACTED) and test(text)


def redact_known_formats(text: str) -> str:
    """Redact well-known key formats, and assignments such as `password=...`, from `text`."""
    if not _has_hint_substring(text):
        return text
    text = _KNOWN_FORMATS.sub(lambda key: REDACTED if _looks_like_secret(key[0]) else key[0], text)
    return _ASSIGNMENT.sub(_redact_assignment_match, text)


def _has_hint_substring(text: str) -> bool:
    """Return whether `text` contains a fragment, such as "sk-", that suggests a credential."""
    return any(map(text.lower().__contains__, _HINT_SUBSTRINGS))


@lru_cache(maxsize=4096)
def _credential_test(name: str) -> Callable[[str], bool] | None:
    """Return a predicate that detects credentials stored under `name`, or None for a safe name."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[^\w.]+", "_", name).lower()
    words = re.sub(r"_+(?=\.|$)", "", words)
    if re.search(_CREDENTIAL_WORDS + _NAME_END, words):
        return bool
    if re.search(f"{_CREDENTIAL_WORDS}_|{_AMBIGUOUS_WORDS}{_NAME_END}", words):
        return _looks_like_secret
    if re.search(rf"{_AMBIGUOUS_WORDS}_|(?<![a-z])key{_NAME_END}", words):
        return lambda text: bool(_LONG_CODE.fullmatch(text)) and _looks_like_secret(text)
    return None


def _looks_like_secret(text: str) -> bool:
    return not _LABEL.fullmatch(text)


class Redactor:
    """Replaces the credentials of one run with `REDACTED`.

    It remembers the credentials that it has seen, and those in the environment, so that it also
    finds them where they are quoted, as in an error message.
    """

    def __init__(self, environment: Mapping[str, str] = os.environ) -> None:
        self.names: set[str] = set()
        """The names of the values in which a credential has been redacted."""
        self.exempt_names: set[str] = set()
        """The names of the values that the user has asked to record without redaction."""
        self._secrets: set[str] = set()
        self._cache: dict[tuple[str, str], str] = {}
        self._clean_values: dict[str, set[str | None]] = {}
        """For each state column, the values last seen in it that needed no redaction."""
        # In the environment, PWD is the working directory.
        self.remember({name: value for name, value in environment.items() if name != "PWD"})

    def remember(self, values: Mapping[Any, Any]) -> None:
        """Remember the credentials among these named values, to redact them from other text."""
        for name, value in list(values.items()):
            if type(value) is str and is_credential(str(name), value):
                self._remember_secret(value)

    def redact_text(self, text: str, name: str = "") -> str:
        """Return `text`, stored under `name`, with its credentials redacted."""
        if (result := self._cache.get((name, text))) is None:
            if name.partition(".")[0] in self.exempt_names:
                return text
            if len(self._cache) >= _MAX_CACHE_ENTRIES:
                self._cache.clear()
            result = self._cache[name, text] = self._redact(text, name)
            if result != text and name:
                self.names.add(name)
        return result

    def redact_data(self, value: Any, name: str = "") -> Any:
        """Return a redacted copy of JSON data. Each dict key is used as the name of its value."""
        if isinstance(value, str):
            return self.redact_text(value, name)
        if isinstance(value, list):
            return [self.redact_data(item, name) for item in value]
        # The keys of a model's wording are its reasons, such as `no_token`, and name no value.
        if isinstance(value, dict) and name != "wording":
            self.remember(value)
            # Every value under a key such as `api_keys` is a credential, whatever its own key.
            prefix = f"{name}." if _credential_test(name) else ""
            return {key: self.redact_data(item, f"{prefix}{key}") for key, item in value.items()}
        return value

    def redact_states(self, agents: PackedTable) -> PackedTable:
        """Redact the agents' states and labels. Return the same object if nothing needs it."""
        for key, name in _columns_to_check(tuple(agents)):
            if (redacted := self.redact_column(agents[key], name)) is not agents[key]:
                agents = agents | {key: redacted}
        return agents

    def redact_column(self, column: Any, name: str) -> Any:
        """Redact a text column. Return the same object if nothing needs redacting."""
        distinct = set(column.names if isinstance(column, Categorical) else column)
        if distinct == self._clean_values.get(name):
            return column
        new = list(filter(None, distinct.difference(self._clean_values.get(name, ()))))
        if _credential_test(name) is None and not self._may_hold_secret("\n".join(new)):
            new = []
        changed: dict[str | None, str] = {
            text: result for text in new if (result := self.redact_text(text, name)) != text
        }
        self._clean_values[name] = distinct.difference(changed)
        if not changed:
            return column
        if isinstance(column, Categorical):
            return column.map(lambda text: changed.get(text, text))
        return [changed.get(text, text) for text in column]

    def model_omissions(self) -> list[str]:
        """Return a sentence that names the redacted values, or an empty list if there are none."""
        if not self.names:
            return []
        return [f"Credentials are replaced with {REDACTED} in: {', '.join(sorted(self.names))}."]

    def _may_hold_secret(self, text: str) -> bool:
        return _has_hint_substring(text) or any(map(text.__contains__, tuple(self._secrets)))

    def _redact(self, text: str, name: str) -> str:
        """Redact `text` entirely if `name` marks it as a credential, or else any inside it."""
        if is_credential(name, text):
            self._remember_secret(text)
            return REDACTED
        quoted = [secret for secret in tuple(self._secrets) if secret in text]
        for secret in sorted(quoted, key=len, reverse=True):
            text = text.replace(secret, REDACTED)
        return redact_known_formats(text)

    def _remember_secret(self, secret: str) -> None:
        # A password such as "farmer" must not take that word out of every other text.
        is_distinctive = len(secret) >= _MIN_SECRET_LENGTH and _looks_like_secret(secret)
        if is_distinctive and secret not in self._secrets and len(self._secrets) < _MAX_SECRETS:
            self._secrets.add(secret)
            self._cache.clear()
            self._clean_values.clear()


def redact_reproducibly(value: Any, name: str) -> Any:
    """Redact JSON data without using environment variables, so every process gets one result."""
    return Redactor({}).redact_data(value, name)


@lru_cache(maxsize=16)
def _columns_to_check(columns: tuple[str, ...]) -> list[tuple[str, str]]:
    """Return the state and label columns, each with the name that the user knows it by.

    Likely credentials come first, since the others may quote them.
    """
    states = [key for key in columns if key.startswith("states.")]
    named = [(key, key.removeprefix("states.")) for key in states if not key.endswith(EXACT_SUFFIX)]
    named.sort(key=lambda each: _credential_test(each[1]) is None)
    return [*named, ("label", "label")] if "label" in columns else named


def _redact_assignment_match(match: re.Match[str]) -> str:
    name, between, value = match.groups()
    return f"{name}{between}{REDACTED}" if is_credential(name, value) else match[0]
