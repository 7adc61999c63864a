"""Reading agents that have the usual attributes in one loop, which is written out for their shape.

The interpreter tunes a written-out attribute to its class. One such loop is faster than one for
each attribute, and far faster than `getattr`. No name of the host's enters its source.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, Self

from vmt_recorder.model.values import ABSENT

EDITABLE = ("id", "utility", "partner_id")
"""In the first list, these are followed by x, y, and the amounts carried and stored."""
LASTING = ("id", "home_x", "home_y", "sight", "kind", "label", "utility_function")
DEEDS = ("action_type", "intent")
GROUNDS = ("reason", "target_resource", "partner_id", "expected_utility", "alternatives_considered")

_NOWHERE = ABSENT, ABSENT
_INVENTORIES = {"load": "carrying_inventory", "store": "home_inventory"}
_OF_AGENT = (*EDITABLE[1:], *LASTING[1:], *_INVENTORIES.values(), "x", "last_decision")
_OF_DECISION = (*DEEDS, *GROUNDS, "target_position")

Lists = tuple[list[Any], list[Any], list[Any]]


class Shape(NamedTuple):
    """What was found when the agents were last looked over."""

    carried: tuple[Any, ...] = ()
    stored: tuple[Any, ...] = ()
    even: bool = True
    """Whether every inventory has been a plain dict of exactly those goods."""
    lacking: frozenset[str] = frozenset()
    """The attributes that some agent (`a.name`) or decision (`d.name`) has lacked."""

    def updated(self, agents: Sequence[Any], *, with_decisions: bool) -> Self:
        decisions = [getattr(a, "last_decision", None) for a in agents if with_decisions]
        lacking = self.lacking.union(
            (f"a.{name}" for name in _OF_AGENT if not all(hasattr(a, name) for a in agents)),
            (f"d.{name}" for name in _OF_DECISION if not all(hasattr(d, name) for d in decisions)),
        )
        goods, even = [], self.even
        for name in _INVENTORIES.values():
            held = [getattr(agent, name, {}) for agent in agents]
            goods.append(tuple(set().union(*held)))
            even &= all(type(each) is dict and len(each) == len(goods[-1]) for each in held)
        return type(self)(goods[0], goods[1], even, lacking)

    def reader(self, *, lasting: bool, said: tuple[str, ...]) -> Callable[[Sequence[Any]], Lists]:
        """A function that raises AttributeError or KeyError for agents of another shape.

        It gives three flat lists, agent after agent: what can be edited; the `LASTING` values; and
        the decision, its target's x and y and the attributes that `said` names.
        """
        counts = len(self.carried), len(self.stored)
        code = _compiled(counts, self.even, self.lacking, lasting, said)
        names: dict[str, Any] = {"NOWHERE": _NOWHERE, "place_of": _place_of}
        for inventory, goods in zip(_INVENTORIES, (self.carried, self.stored), strict=True):
            names[f"{inventory}_goods"] = set(goods)
            names |= {f"{inventory}_{number}": good for number, good in enumerate(goods)}
        exec(code, names)
        read: Callable[[Sequence[Any]], Lists] = names["read"]
        return read


@lru_cache(maxsize=64)
def _compiled(
    counts: tuple[int, int], even: bool, lacking: frozenset[str], lasting: bool, said: Sequence[str]
) -> Any:
    def get(owner: str, names: Sequence[str], default: str = "None") -> str:
        careful = {n: f"getattr({owner}, '{n}', {default})" for n in names}
        return ", ".join(careful[n] if f"{owner}.{n}" in lacking else f"{owner}.{n}" for n in names)

    lines, values = [], [get("a", EDITABLE), "*place_of(a)" if "a.x" in lacking else "a.x, a.y"]
    for (held, name), count in zip(_INVENTORIES.items(), counts, strict=True):
        # Asking a defaultdict for a good that it lacks would change the simulation.
        exact = f"type({held}) is dict and len({held}) == {count}"
        fits = exact if even else f"{held}_goods.issuperset({held})"
        lines += [f"{held} = {get('a', [name], '{}')}", f"if not ({fits}): raise KeyError"]
        amount = f"{held}[{held}_%d]" if even else f"{held}.get({held}_%d)"
        values += [amount % number for number in range(count)]
    lines.append(f"editable += ({', '.join(values)})")
    if lasting:
        lines.append(f"lasting += ({get('a', LASTING)})")
    if said:
        lines += [f"d = {get('a', ['last_decision'])}", f"aim = {get('d', ['target_position'])}"]
        lines += ["if aim is None: aim = NOWHERE", f"said += (d, aim[0], aim[1], {get('d', said)})"]
    loop = "".join(f"\n        {line}" for line in lines)
    source = f"""
def read(agents):
    editable, lasting, said = [], [], []
    for a in agents:{loop}
    return editable, lasting, said
"""
    return compile(source, "<agents' reader>", "exec")


def _place_of(agent: Any) -> tuple[Any, Any]:
    place = (agent.x, agent.y) if hasattr(agent, "x") else agent.position
    return _NOWHERE if place is None else (place[0], place[1])
