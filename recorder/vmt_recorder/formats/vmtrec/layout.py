"""The `.vmtrec` columns that map to each record type, in the order of the record's fields.

They are listed here rather than derived from the records in `model`, so that a record can gain a
last field while older files, which do not have it, still open.
"""

from vmt_recorder.formats.vmtplay.layout import SUMMARY_FIELDS, TRADE_FIELDS, TRANSFER_FIELDS

STEP_COLUMNS = ("step", *SUMMARY_FIELDS)
TRADE_COLUMNS = ("step", *TRADE_FIELDS)
TRANSFER_COLUMNS = ("step", *TRANSFER_FIELDS)
PARTNERSHIP_COLUMNS = ("step", "agent1_id", "agent2_id", "action")
EVENT_COLUMNS = ("step", "agent_id", "kind", "other_id", "good", "quantity")
OPTION_COLUMNS = ("kind", "x", "y", "good", "partner_id", "gain", "distance", "value", "verdict")
CALL_COLUMNS = ("function_name", "arguments", "result", "duration_ns", "agent_id")
DECISION_COLUMNS: dict[str, type] = {
    "step": int,
    "agent_id": int,
    "position_x": float,
    "position_y": float,
    "carrying_inventory": str,
    "home_inventory": str,
    "current_utility": float,
    "decision_type": str,
    "target_x": float,
    "target_y": float,
    "target_resource": str,
    "trade_partner_id": int,
    "trade_give": str,
    "trade_receive": str,
    "expected_utility": float,
    "utility_gain": float,
    "alternatives_considered": int,
    "intent": str,
    "reason": str,
    "source": str,
}
