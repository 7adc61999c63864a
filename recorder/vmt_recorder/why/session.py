"""The part of an explanation that runs in the replay's own process, and lasts between questions."""

import difflib
import gc
from collections import deque
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from vmt_recorder.accounts.account import agent_heading
from vmt_recorder.errors import RecordingError
from vmt_recorder.hosts.objects.inspection import stored_values
from vmt_recorder.replay.code import ModelCode, ScriptCode
from vmt_recorder.replay.drift import ReplayDriftError
from vmt_recorder.replay.model_thread import ModelFailedError
from vmt_recorder.replay.simulation_replay import SimulationReplay
from vmt_recorder.run.reader import open_reader
from vmt_recorder.why.agent_report import agent_sections
from vmt_recorder.why.entries import EntryWriter, TracedStep
from vmt_recorder.why.phrases import Phrases
from vmt_recorder.why.report import CodeReport, Section
from vmt_recorder.why.sites import SITES
from vmt_recorder.why.stepping import trace_step
from vmt_recorder.why.swapping import CodeRewriter
from vmt_recorder.why.value_report import (
    describe_total,
    non_finite_sections,
    overview_sections,
    value_sections,
    variable_sections,
)
from vmt_recorder.wording import join_words, match_name, suggest_names

KEPT_STEPS = 4
"""How many of the latest traces are kept, so that going back to them needs no new replay."""
_OPENING_STEPS_CHECKED = 1
_STEPS_BEFORE_TRACE = 3
"""How many steps are read after a skip, since a frame's check needs the frames before it."""


class RestartNeededError(RecordingError):
    """The question needs a new replay. With `checks_every_step`, that must skip no check."""

    def __init__(self, checks_every_step: bool) -> None:
        super().__init__(checks_every_step)
        self.checks_every_step = checks_every_step


@dataclass(frozen=True, slots=True)
class Question:
    """What to explain: a step, and in it one agent, one value, both or neither."""

    step: int
    agent: int | None = None
    value: str | None = None


def _sections(writer: EntryWriter, agent: int | None, name: str | None) -> list[Section]:
    """Return the sections of the report on an agent, a value, both or neither."""
    if name is None:
        return (
            [*overview_sections(writer)] if agent is None else agent_sections(writer, agent, None)
        )
    found = value_sections(writer, name) if agent is None else agent_sections(writer, agent, name)
    found = found or [*variable_sections(writer, name, agent)]
    return [*non_finite_sections(writer, name, agent), *found]


class ReplaySession:
    """Runs the user's code forwards through a recording, tracing the steps that are asked about.

    Unless `checks_every_step`, the steps on the way run unread at the code's own speed, and only
    the first and those around the question are checked.
    """

    current: "ReplaySession"
    """The session of this process."""

    def __init__(self, path: Path, code: ModelCode, checks_every_step: bool) -> None:
        self._run = open_reader(path)
        self._rewriter = CodeRewriter(code.script.every if isinstance(code, ScriptCode) else None)
        self._code = replace(code, rewriter=self._rewriter)
        self._replay = SimulationReplay(path, self._code, None, exclude=code.exclude)
        self._checks_every_step, self._has_skipped = checks_every_step, False
        self._traced: deque[TracedStep] = deque(maxlen=KEPT_STEPS)

    @classmethod
    def start(cls, path: Path, code: ModelCode, checks_every_step: bool) -> None:
        cls.current = cls(path, code, checks_every_step)

    @classmethod
    def ask(cls, question: Question) -> CodeReport:
        return cls.current.answer(question)

    def answer(self, question: Question) -> CodeReport:
        step, agent, reader = self._traced_step(question), question.agent, self._replay.live.reader
        phrases = Phrases(self._run.names, reader.redactor.redact_text, step.trace.sites_run)
        name = None if question.value is None else self._match_value(step, question.value)
        sections = _sections(EntryWriter(step, phrases, is_detailed=name is not None), agent, name)
        subject = name if agent is None else agent_heading(self._run, agent)
        heading = f"{subject}, step {step.step:,}" if subject else f"Step {step.step:,}"
        if agent is None and name is not None and (total := describe_total(step, name)):
            heading = f"{heading}: {total}"
        notes = (
            [] if sections else [f"No line changed {name or subject or 'anything'} in this step."]
        )
        if changed := join_words(self._code.changed_files()):
            notes.append(f"Changed since the recording, but giving the same steps: {changed}.")
        notes += self._replay.unchecked
        return CodeReport(step.step, heading, (*sections,), (*notes,), phrases.mentioned)

    def _traced_step(self, question: Question) -> TracedStep:
        """Return the trace of the step, taking it and any needed before it if they are to come."""
        self._run.refresh()
        step = question.step
        earlier = self._run.steps_between(0, step)[-_STEPS_BEFORE_TRACE - 2 : -1]
        # The step before shows which lines are new, and what set a switch that a condition reads.
        needs_previous = len(earlier) > 1 and (question.agent is None or self._tests_switches)
        for each in self._traced:
            if each.step == step and (each.previous or not needs_previous):
                return each
        has_previous = (
            bool(self._traced) and self._traced[-1].step == earlier[-1] == self._replay.step
        )
        wanted = [earlier[-1], step] if needs_previous and not has_previous else [step]
        start = earlier[-len(wanted)]
        if start < self._replay.step:
            raise RestartNeededError(self._checks_every_step)
        try:
            self._advance(start, earlier[0])
            self._trace(wanted)
        except (ReplayDriftError, ModelFailedError):
            if self._has_skipped:
                # Only a replay that checks each step can name the first one that differs.
                raise RestartNeededError(checks_every_step=True) from None
            raise
        return self._traced[-1]

    def _advance(self, step: int, resume_checks: int) -> None:
        """Take the steps up to `step` with the user's own code, skipping those that may be."""
        replay, opening = self._replay, self._run.frame_steps[: _OPENING_STEPS_CHECKED + 1][-1]
        if step > replay.step:
            self._rewriter.uninstall()
        if resume_checks > max(opening, replay.step):
            replay.step_to(max(opening, replay.step))
            if not (self._checks_every_step or self._code.changed_files()):
                self._has_skipped = True
                replay.skip_to(resume_checks)
        replay.step_to(step)

    def _trace(self, steps: list[int]) -> None:
        replay = self._replay
        self._rewriter.install(self._model_classes())
        for step in steps:
            follows = self._traced and self._traced[-1].step == replay.step
            previous, before = self._traced[-1].trace if follows else None, replay.agents
            # Otherwise the garbage collector would go through the whole model as the trace grows.
            gc.freeze()
            trace, names = trace_step(replay, step), {*replay.live.reader.model_values()}
            self._traced.append(TracedStep(step, trace, before, replay.agents, previous, names))

    def _model_classes(self) -> set[type]:
        live = self._replay.live
        return {live.host.__class__, *map(type, live.reader.agent_objects().values())}

    @cached_property
    def _tests_switches(self) -> bool:
        """Whether any condition reads an agent's own attribute that is true or false."""
        self._rewriter.install(self._model_classes())
        agents = self._replay.live.reader.agent_objects().values()
        switches = {n for each in agents for n, v in stored_values(each).items() if type(v) is bool}
        return any(not switches.isdisjoint(site.own_attributes.values()) for site in SITES)

    def _match_value(self, step: TracedStep, typed: str) -> str:
        """Return the name under which the code keeps a value. Raise if there is no such value."""
        names = sorted({*step.recorded_names, *step.model_names, *(c.name for c in step.changes)})
        names += sorted({name for name, _ in step.trace.assignments}.difference(names))
        places = [name for name in ("cell", "position", "pos") if name in names]
        if typed in ("x", "y") and typed not in names:
            return next(iter(places), typed)
        is_dict = any(name.startswith(f"{typed}.") for name in names)
        if typed in names or is_dict or typed in self._run.series_names():
            return typed.partition("[")[0]
        if (name := match_name(typed, names)) is not None:
            return name
        advice = suggest_names(difflib.get_close_matches(typed, names), names)
        raise RecordingError(f"{self._run.name} has no value {typed!r}. {advice}")
