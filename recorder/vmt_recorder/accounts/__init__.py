"""Explain in sentences what an agent did in a step, and why."""

from vmt_recorder.accounts.absences import Absence, LifeEvent, births_and_deaths, explain_absence
from vmt_recorder.accounts.account import (
    account_from_frame,
    agent_heading,
    build_account,
    describe_place,
    read_account,
)
from vmt_recorder.accounts.contents import Account, StepLink
from vmt_recorder.accounts.links import LinkList
from vmt_recorder.accounts.reasons import WeighedOption
from vmt_recorder.accounts.recorded_step import read_steps
from vmt_recorder.accounts.sentences import describe_trade, explain_not_recorded, trade_gains
from vmt_recorder.accounts.text import NO_DECISION, Explanation, explain_step
