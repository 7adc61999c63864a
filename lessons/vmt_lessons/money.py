"""Putting amounts of money in the order in which they are said. The voice reads the numbers."""

import re

MINUS_BEFORE_TERM = r"[-–](?=[\d.]*\d[pqPQxy]\b)"
"""A dash that is not a range, because a multiple of a variable follows it, as in 10-2p."""

_CURRENCIES = {
    "$": ("dollar", "dollars"),
    "£": ("pound", "pounds"),
    "€": ("euro", "euros"),
    "¥": ("yen", "yen"),
    "₹": ("rupee", "rupees"),
}
_HUNDREDTHS = {"$": ("cent", "cents"), "£": ("penny", "pence"), "€": ("cent", "cents")}
_SCALES = {
    **dict.fromkeys(("k", "thousand"), "thousand"),
    **dict.fromkeys(("m", "mn", "million"), "million"),
    **dict.fromkeys(("b", "bn", "billion"), "billion"),
    **dict.fromkeys(("t", "tn", "trn", "trillion"), "trillion"),
}
_NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?|\.\d+"
# A scale of one letter must touch its number, since after a space it may be a variable.
_SCALE = rf"(?i:(?: (?=\w\w))?(?:{'|'.join(_SCALES)})\b)?"
_RANGE_DASH = rf"(?!{MINUS_BEFORE_TERM})(?:[-–]| – )"
_MONEY = re.compile(
    rf"(?P<country>\b[A-Z]{{1,2}}(?=\$))?(?P<sign>[{''.join(_CURRENCIES)}]) ?"
    rf"(?:(?P<low>{_NUMBER})(?P<low_scale>{_SCALE}){_RANGE_DASH}(?P=country)?(?P=sign)?)?"
    rf"(?P<number>{_NUMBER})(?P<scale>{_SCALE})"
)


def money_to_words(text: str) -> str:
    """Return `text` with amounts such as "$3bn" or "£5–10" followed by their currency's name."""
    return _MONEY.sub(lambda match: f"{_say_money(match)} ", text)


def _say_money(match: re.Match[str]) -> str:
    sign, country = match["sign"], match["country"] or ""
    amount = _say_amount(match["number"], match["scale"], sign, country)
    if not match["low"]:
        return amount
    if match["scale"] or not re.search(r"\.\d\d$", match["low"]):
        return f"{_say_number(match['low'], match['low_scale'])} to {amount}"
    return f"{_say_amount(match['low'], '', sign, country)} to {amount}"


def _say_number(number: str, scale: str) -> str:
    return f"{number} {_SCALES[scale.strip().lower()]}" if scale else number


def _say_amount(number: str, scale: str, sign: str, country: str) -> str:
    """Return an amount such as "2 million pounds", "1 dollar 50" or "5 cents"."""
    one, several = (f"{country} {name}".strip() for name in _CURRENCIES[sign])
    whole, _, decimals = number.partition(".")
    if scale or (decimals and (len(decimals) != 2 or sign not in _HUNDREDTHS)):
        return f"{_say_number(number, scale)} {several}"
    units = f"{whole or 0} {one if whole == '1' else several}"
    if not (hundredths := int(decimals or 0)):
        return units
    coins = f"{hundredths} {_HUNDREDTHS[sign][hundredths != 1]}"
    if whole in ("", "0"):
        return coins
    return f"{units} {coins if hundredths < 10 else hundredths}"
