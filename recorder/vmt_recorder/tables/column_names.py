"""The names under which programs and people write the columns that have a role in a run."""

import re
import unicodedata

_NAMES = {
    "step": "step tick ticks time timestep subsessionroundnumber period round roundnumber t "
    "timestamp datetime date day week month quarter year hour turn generation iteration",
    "id": "id agentid uniqueid who participantidinsession subject uid uuid agent participant "
    "player person household firm trader name",
    "kind": "kind type agenttype breed class agentclass species",
    "x": "x xcor pxcor posx xpos positionx xposition lon longitude",
    "y": "y ycor pycor posy ypos positiony yposition lat latitude",
    "position": "pos position coordinate coordinates cell location",
    "utility": "utility",
    "round": "round period roundnumber roundno subsessionroundnumber day",
    "buyer": "buyer buyerid buyername",
    "seller": "seller sellerid sellername",
    "price": "price tradeprice agreedprice transactionprice",
    "bid": "bid",
    "ask": "ask offer",
    "quantity": "quantity units qty",
    "name": "name trader student id traderid player participant subject",
    "role": "role side type",
    "value": "value valuecost valueorcost costvalue limit reservationprice valuation card",
    "cost": "cost",
}
NAMES_BY_ROLE = {role: names.split() for role, names in _NAMES.items()}
"""For each role, the simplified names of its column, the most likely first."""

TOOL_RUN_NAMES = ("runid", "runnumber", "sessioncode", "siminputrow")
"""Columns in which Mesa, NetLogo, oTree and nlrx number their runs."""
RUN_NAMES = (
    *TOOL_RUN_NAMES,
    *("run", "session", "app", "treatment", "scenario", "experiment", "simulation"),
    *("randomseed", "seed", "replicate", "replication", "rep", "iteration"),
)
"""Columns that tell runs apart, if an agent has several rows for one step."""

OTREE_INTERNAL_PREFIX = "participant._"

KNOWN_NAMES = frozenset(RUN_NAMES).union(*NAMES_BY_ROLE.values())


def simplify(name: object) -> str:
    """Return a name without its letter case, punctuation or unit: "Price ($)" gives "price"."""
    text = unicodedata.normalize("NFKC", str(name)).casefold()
    return re.sub(r"(?<=\w)\s*\(.*\)\s*$|[\W_]", "", text)
