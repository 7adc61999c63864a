"""Small recorded economies, in which a fault can be planted."""

import random
from dataclasses import dataclass

from vmt_playback import record_frames


@dataclass(eq=False)
class Firm:
    money: float = 100.0
    best_offer: float = float("inf")


@dataclass(eq=False)
class Household:
    employer: Firm | None
    money: float = 10.0
    state: str = "WELL"


def record_town(stem, fault=lambda day, households: None, *, days=80, number=float):
    """Wages are taxed from day 15. Firms are agents 0 and 1, and households 2 to 7."""
    chance, treasury, firms = random.Random(1), 0.0, [Firm(number(100)), Firm(number(100))]
    households = [Household(firms[n % 2], number(10)) for n in range(6)]
    with record_frames(stem) as frames:
        frames.add(firms, households, treasury=treasury, season="spring")
        for day in range(1, days + 1):
            for each in households:
                wage, spent = number(chance.random()), number(chance.random())
                tax = wage / 10 if day >= 15 else 0
                each.money += wage - tax - spent
                firms[0].money -= wage
                firms[day % 2].money += spent
                treasury += float(tax)
            fault(day, households)
            season = "spring" if day < 50 else "summer"
            frames.add(firms, households, treasury=treasury, season=season)
    return stem


def leak_and_illness(day, households):
    """Agent 5 loses 50 on day 40. Agent 3 is ill on days 20 and 21, and is sacked on day 60."""
    households[3].money -= 50 if day == 40 else 0
    households[1].state = "ILL" if day in (20, 21) else "WELL"
    if day == 60:
        households[1].employer = None
