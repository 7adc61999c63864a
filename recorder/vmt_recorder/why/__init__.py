"""Explaining a step by the user's own code, which is run again and reports what it evaluates."""

from vmt_recorder.why.explainer import Explainer
from vmt_recorder.why.report import CHECKED, CodeLine, CodeReport, Entry, Section
from vmt_recorder.why.session import Question
