"""The JSON routes. None takes a file path."""

import hashlib
import secrets
import threading
from typing import Annotated

from fastapi import APIRouter, Body, Depends, Header, HTTPException, Query, Response

from vmt_explorer.content import series
from vmt_explorer.content.accounts import absence_data, account_data
from vmt_explorer.content.diagrams import Sketch, diagrams_of
from vmt_explorer.content.pager import Pager
from vmt_explorer.content.plain import to_json
from vmt_explorer.serving.console import Console
from vmt_explorer.serving.findings import FreezeSearch
from vmt_recorder.limits import MAX_STEP
from vmt_recorder.progress import finished
from vmt_recorder.run.absences import absence_of
from vmt_recorder.run.accounts import account_of
from vmt_recorder.run.bookmarks import Bookmarks
from vmt_recorder.run.events import next_event, no_event
from vmt_recorder.run.run import Run
from vmt_view.choices import chosen

Step = Annotated[int, Query(ge=0, le=MAX_STEP)]
Agent = Annotated[int, Query(gt=-(2**63), lt=2**63)]
OptionalAgent = Annotated[int | None, Query(gt=-(2**63), lt=2**63)]
Sql = Annotated[str, Body(embed=True)]


class Routes:
    """Each public method is the route of its name."""

    def __init__(self, pager: Pager, search: FreezeSearch, console: Console) -> None:
        self._pager, self._run = pager, pager.run
        self._search = search
        self._console = console
        self._id = secrets.token_hex(8)
        self._run_key = _key_of(pager.run)
        self._refreshing = threading.Lock()

    def router(self) -> APIRouter:
        checks = [Depends(self._require_own_page), Depends(self._require_same_run)]
        router = APIRouter(prefix="/api", dependencies=checks)
        reads = (self.run, self.frames, self.account, self.series, self.metrics, self.utility)
        more = (self.absence, self.event, self.findings, self.plots, self.schema, self.status)
        for route in (*reads, *more, self.metric_names, self.diagram):
            router.add_api_route(f"/{route.__name__}", route)
        for post in (self.query, self.csv):
            router.add_api_route(f"/{post.__name__}", post, methods=["POST"])
        return router

    def run(self) -> Response:
        run = self._run
        with self._refreshing:
            was = run.last_step, run.is_live
            run.refresh()
            if (run.last_step, run.is_live) != was:
                self._pager = Pager(run)
                self._search.start_again(self._pager)
            if not run.files.replaced:
                run.bookmarks = Bookmarks(run.path)
        own = {"explorer_id": self._id, "run_key": self._run_key}
        problem = {"bookmarks_problem": run.bookmarks.problem}
        return _json(self._pager.outline(run.frame_steps) | own | problem)

    def status(self) -> Response:
        return _json({"replaced": self._run.files.replaced})

    def frames(self, first: Step, last: Step) -> Response:
        steps, most = self._run.steps_between(*self._within(first, last)), self._pager.page_frames
        if len(steps) > most:
            raise HTTPException(400, f"Ask for at most {most} frames at a time.")
        return _json(self._pager.page(steps))

    def account(self, step: Step, agent: Agent) -> Response:
        self._within(step, step)
        account = account_of(self._run, step, agent)
        return _json(account and account_data(self._run, account))

    def absence(self, step: Step, agent: Agent) -> Response:
        self._within(step, step)
        run = self._run
        is_alive = run.has_agents and agent in run.frame(step).agents.id
        return _json(None if is_alive else absence_data(absence_of(run, step, agent)))

    def series(self, first: Step = 0, last: Step = MAX_STEP) -> Response:
        return _json(series.economy_series(self._run, *self._within(first, last)))

    def metrics(self, first: Step = 0, last: Step = MAX_STEP) -> Response:
        return _json(series.metric_series(self._run, *self._within(first, last)))

    def metric_names(self) -> Response:
        return _json(series.metric_names(self._run))

    def plots(self, first: Step = 0, last: Step = MAX_STEP) -> Response:
        return _json(self._pager.plots(*self._within(first, last)))

    def diagram(
        self, name: str, step: Step, agent: OptionalAgent = None, color_by: str | None = None
    ) -> Response:
        self._within(step, step)
        run, looks = self._run, self._pager.looks.by(color_by)
        with series.GATHERING:
            suited = {each.name: each for each in diagrams_of(run, looks)}
            diagram = suited[chosen("diagram of this run", name, suited)]
            return _json(Sketch(diagram, run, looks, () if agent is None else (agent,)).at(step))

    def utility(self, agent: Agent, first: Step = 0, last: Step = MAX_STEP) -> Response:
        return _json(series.utility_series(self._run, agent, *self._within(first, last)))

    def event(self, step: Step, agent: OptionalAgent = None, backwards: bool = False) -> Response:
        found = finished(next_event(self._run, step, agent, backwards=backwards))
        none = no_event(self._run, agent, backwards=backwards) if found is None else None
        return _json({"step": found, "none": none})

    def findings(self) -> Response:
        return _json(self._search.state)

    def schema(self) -> Response:
        return _json(self._console.schema())

    def query(self, sql: Sql) -> Response:
        return _json(self._console.answer(sql))

    def csv(self, sql: Sql) -> Response:
        content, cut_at = self._console.answer_as_csv(sql)
        headers = {} if cut_at is None else {"X-Truncated-At": str(cut_at)}
        return Response(content, media_type="text/csv", headers=headers)

    def _require_own_page(self, x_explorer_id: Annotated[str | None, Header()] = None) -> None:
        """A page outlives its server, and the next one at this address may serve another run."""
        if x_explorer_id not in (None, self._id):
            raise HTTPException(
                409,
                "Another explorer now answers at this address, so this page can load no more of "
                "its run. Reload it to see the run that is served now.",
            )

    def _require_same_run(self) -> None:
        if self._run.files.is_overwritten:
            raise HTTPException(
                409,
                "Another run has been copied over this run’s files, so no more of it can be "
                "loaded. Start vmt-explorer again to see the new one.",
            )

    def _within(self, first: int, last: int) -> tuple[int, int]:
        steps = self._run.frame_steps
        if not (found := self._run.steps_between(first, last)):
            asked = f"step {first:,}" if first == last else f"steps from {first:,} to {last:,}"
            raise HTTPException(
                404, f"The run has no {asked}. It goes from {steps[0]:,} to {steps[-1]:,}."
            )
        return found[0], found[-1]


def _key_of(run: Run) -> str:
    """The same in every explorer that serves this run."""
    identity = [str(run.path.resolve().with_suffix("")), str(run.metadata.get("run_id"))]
    return hashlib.sha256(to_json(identity)).hexdigest()[:16]


def _json(data: object) -> Response:
    return Response(to_json(data), media_type="application/json")
