"""Sentence templates that explain why an agent acted as it did, and rejected its other options.

The code that shows a decision fills in each `$fact`. Where there is a list of templates, it uses
the first whose facts are all known. docs/adapters.md lists the sections and the facts.
"""

from functools import lru_cache

from numpy import format_float_positional

WORDING: dict[str, dict[str, str | list[str]]] = {
    "reasons": {
        "best_resource": "Allowing for distance, no other option was worth more.",
        "lost_resource": "Another agent got there first and took it.",
        "lost_resource/idle": "Another agent had its turn first and took it.",
        "quota_reached": "The quota left it no turn in this step. The longest wait goes first.",
        "best_partner": "Allowing for distance, no option beat a trade with $partner.",
        "partner_taken": "$agent wanted to trade with $partner, who had just paired with another.",
        "offer_lapsed": [
            "$agent proposed to $partner, whose new harvest left no swap of up to $limit a side "
            "that helps both under $policy.",
            "$agent proposed to $partner, whose new harvest left no swap of up to $limit a side "
            "that helps both.",
        ],
        "was_chosen": "$partner proposed a trade that helps both, so $agent’s own plan was set "
        "aside.",
        "meeting_partner": "Partners must stand side by side to trade.",
        "meeting_partner/idle": "$partner had just come alongside, so they can trade next step.",
        "mutual_gain": [
            "Of the swaps of up to $limit a side that help both under $policy, this one had the "
            "largest product of gains.",
            "Of the swaps of up to $limit a side that help both, this one had the largest product "
            "of gains.",
        ],
        "mutual_gain/idle": "A swap would have helped both, but none was made.",
        "no_gain_left": [
            "Under $policy, no swap of up to $limit a side would help both.",
            "A trade is limited to $limit a side, and no swap that small helps both. A larger "
            "one would: $larger_swap.",
            "$no_swap would help both: $shortage.",
            "$no_swap would help both. At the margin, $rates.",
            "$no_swap would help both.",
            "No swap of up to $limit a side would help both.",
        ],
        "trade_closed": "Trade is closed in this phase.",
        "load_full": "The load was full, so no more could be carried.",
        "stored_load": "The load was full, and storing it makes room for more.",
        "nothing_in_sight": [
            "$closed is closed in this phase, and there was nothing else in sight.",
            "There was nothing in sight to collect, and nobody to trade with.",
        ],
        "nothing_worthwhile": [
            "$closed is closed in this phase, and nothing else was worth going for: $obstacles.",
            "$closed is closed in this phase, and nothing else was worth going for.",
            "Nothing in sight was worth going for: $obstacles.",
            "Nothing in sight was worth going for.",
        ],
        "all_closed": "This phase allows neither foraging nor trade.",
    },
    "deeds": {"stored_load": "Stored the load at home."},
    "failed_plans": {
        "was_chosen": "The plan, set aside when $partner proposed",
        "partner_taken": "The plan, but $partner had just paired",
        "offer_lapsed": "The plan, but the offer lapsed",
        "lost_resource": "The plan, but another got there first",
        "lost_resource/idle": "The plan, but another took it first",
        "quota_reached": "The plan, but the quota left it no turn",
    },
    "verdicts": {
        "tie": "A tie, which goes to the nearer or first",
        "no_gain": "Would add no utility",
        "no_gain/partner": [
            "Under $policy, no swap of up to $limit a side would help both",
            "Over the limit of $limit a side: $larger_swap would help both",
            "$no_swap would help both",
            "No swap of up to $limit a side would help both",
        ],
        "taken": "Busy: paired, or taking a load home",
        "just_parted": "They have only just parted",
        "cannot_harvest": "Cannot harvest this good",
        "too_scarce": "So scarce that the effort would cost more than the catch",
        "taxed_away": "After the tax, the catch would not repay the effort",
    },
    "obstacles": {
        "no_gain": "more $good would add no utility",
        "no_gain/partner": [
            "no swap of up to $limit a side with $partner helps both under $policy",
            "no swap of up to $limit a side with $partner helps both",
        ],
        "taken": "$partner was busy",
        "just_parted": "$agent had just parted from $partner",
        "cannot_harvest": "$agent cannot harvest $good",
        "too_scarce": "with so little $good left, the effort would cost more than the catch",
        "taxed_away": "after the tax, a catch of $good would not repay the effort",
    },
}


@lru_cache(maxsize=4096)
def format_amount(amount: float, digits: int = 12) -> str:
    """Format a number with at most `digits` significant digits and no exponent."""
    return format_float_positional(float(f"{amount:.{digits}g}") + 0.0, trim="-").replace("-", "−")
