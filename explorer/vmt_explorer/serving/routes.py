"""The explorer's JSON routes. No route takes a file path."""

import hashlib
import secrets
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import lru_cache
from typing import Annotated

from fastapi import APIRouter, Body, Depends, Header, HTTPException, Query, Response

from vmt_explorer.content import series
from vmt_explorer.content.accounts import absence_to_json, account_to_json
from vmt_explorer.content.diagrams import DiagramRenderer, applicable_diagrams
from vmt_explorer.content.json_values import id_to_json, to_json
from vmt_explorer.content.overlays import CountingOverlay, overlay_history
from vmt_explorer.content.pager import FramePager
from vmt_explorer.serving.console import SqlConsole
from vmt_explorer.serving.findings import BackgroundFreezeSearch
from vmt_recorder.accounts import explain_absence, read_account
from vmt_recorder.conditions import Matches, consecutive_ranges
from vmt_recorder.limits import MAX_STEP
from vmt_recorder.progress import run_to_completion
from vmt_recorder.run import Bookmarks, RunReader, find_agent, find_next_event, no_event_message
from vmt_view.choices import parse_choice

StepQuery = Annotated[int, Query(ge=0, le=MAX_STEP)]
AgentQuery = Annotated[int, Query(gt=-(2**63), lt=2**63)]
OptionalAgentQuery = Annotated[int | None, Query(gt=-(2**63), lt=2**63)]
SqlBody = Annotated[str, Body(embed=True)]


class ApiRoutes:
    """The JSON API of one run. Each handler serves `/api/<method name>`."""

    def __init__(self, pager: FramePager) -> None:
        self._pager, self._run = pager, pager.run
        self._search, self.console = BackgroundFreezeSearch(pager), SqlConsole(pager.run)
        self._id = secrets.token_hex(8)
        self._run_key = _hash_run(pager.run)
        self._refresh_lock = threading.Lock()
        # A search is shared only once it has finished, so no lock is needed.
        self._find = lru_cache(4)(self._find_matches)

    @asynccontextmanager
    async def lifespan(self, _app: object) -> AsyncIterator[None]:
        """Search for freezes while the server runs, and stop any search or query when it ends."""
        self._search.start()
        try:
            yield
        finally:
            self.console.close()
            self._search.cancel()

    def build_router(self) -> APIRouter:
        checks = [Depends(self._require_own_page), Depends(self._reject_if_files_overwritten)]
        router = APIRouter(prefix="/api", dependencies=checks)
        reads = (self.run, self.frames, self.account, self.series, self.metrics, self.utility)
        more = (self.absence, self.event, self.findings, self.plots, self.schema, self.status)
        search = (self.matches, self.matching_agents)
        for route in (
            *reads,
            *more,
            self.metric_names,
            self.diagram,
            self.history,
            self.agent_id,
            *search,
        ):
            router.add_api_route(f"/{route.__name__}", route)
        for post in (self.query, self.csv):
            router.add_api_route(f"/{post.__name__}", post, methods=["POST"])
        return router

    def run(self, x: str | None = None, y: str | None = None) -> Response:
        """Load any new steps, and respond with the run's title, world, phases and so on."""
        run = self._run
        with self._refresh_lock:
            was = run.last_step, run.is_live
            run.refresh()
            if (run.last_step, run.is_live) != was:
                self._pager = FramePager(run)
                self._search.cancel()
                self._search = BackgroundFreezeSearch(self._pager)
                self._search.start()
            if not run.files.replaced:
                run.bookmarks = Bookmarks(run.path)
        own = {"explorer_id": self._id, "run_key": self._run_key}
        problem = {"bookmarks_problem": run.bookmarks.problem}
        return _json_response(self._pager.with_axes(x, y).outline(run.frame_steps) | own | problem)

    def status(self) -> Response:
        """Respond with whether the run's files have been replaced or removed."""
        return _json_response({"replaced": self._run.files.replaced})

    def frames(
        self, first: StepQuery, last: StepQuery, x: str | None = None, y: str | None = None
    ) -> Response:
        """Respond with the state of the world at each step from `first` to `last`."""
        steps = self._run.steps_between(*self._recorded_range(first, last))
        if len(steps) > (limit := self._pager.page_frames):
            raise HTTPException(400, f"Ask for at most {limit} frames at a time.")
        return _json_response(self._pager.with_axes(x, y).frame_page(steps))

    def account(self, step: StepQuery, agent: AgentQuery) -> Response:
        """Respond with the sentences that explain what an agent did in a step, and why."""
        self._recorded_range(step, step)
        account = read_account(self._run, step, agent)
        return _json_response(account and account_to_json(self._run, account))

    def agent_id(self, text: Annotated[str, Query(max_length=1_000)], step: StepQuery) -> Response:
        """Respond with the id of the agent that a label, a name or an id refers to."""
        return _json_response(id_to_json(find_agent([self._run], text, step)))

    def absence(self, step: StepQuery, agent: AgentQuery) -> Response:
        """Respond with why an agent is not in the world at a step, or null if it is."""
        self._recorded_range(step, step)
        run = self._run
        is_alive = run.has_agents and agent in run.frame(step).agents.id
        absence = None if is_alive else absence_to_json(explain_absence(run, step, agent))
        return _json_response(absence)

    def series(self, first: StepQuery = 0, last: StepQuery = MAX_STEP) -> Response:
        """Respond with the built-in per-step totals, such as mean utility and trade count."""
        return _json_response(series.economy_series(self._run, *self._recorded_range(first, last)))

    def metrics(self, first: StepQuery = 0, last: StepQuery = MAX_STEP) -> Response:
        """Respond with the custom per-step measurements between steps `first` and `last`."""
        return _json_response(series.metric_series(self._run, *self._recorded_range(first, last)))

    def metric_names(self) -> Response:
        return _json_response(series.metric_names(self._run))

    def plots(self, first: StepQuery = 0, last: StepQuery = MAX_STEP) -> Response:
        """Respond with the model's own time series, and its counts of agents by state."""
        first, last = self._recorded_range(first, last)
        return _json_response(series.model_plots(self._run, self._pager.looks, first, last))

    def diagram(
        self,
        name: str,
        step: StepQuery,
        agent: OptionalAgentQuery = None,
        color_by: str | None = None,
    ) -> Response:
        """Respond with the named diagram at `step`, as JSON for the browser to draw."""
        self._recorded_range(step, step)
        run, looks = self._run, self._pager.looks.with_encoding(color_by)
        with series.HISTORY_LOCK:
            suited = {each.name: each for each in applicable_diagrams(run, looks)}
            diagram = suited[parse_choice("diagram of this run", name, suited)]
            renderer = DiagramRenderer(diagram, run, looks, () if agent is None else (agent,))
            return _json_response(renderer.render(step))

    def utility(
        self, agent: AgentQuery, first: StepQuery = 0, last: StepQuery = MAX_STEP
    ) -> Response:
        """Respond with one agent's utility over the steps from `first` to `last`."""
        first, last = self._recorded_range(first, last)
        return _json_response(series.utility_series(self._run, agent, first, last))

    def event(
        self, step: StepQuery, agent: OptionalAgentQuery = None, backwards: bool = False
    ) -> Response:
        """Respond with the step of the next or previous event, such as a trade, birth or death."""
        found = run_to_completion(find_next_event(self._run, step, agent, backwards=backwards))
        none = no_event_message(self._run, agent, backwards=backwards) if found is None else None
        return _json_response({"step": found, "none": none})

    def matches(self, where: str) -> Response:
        """Respond with the ranges of steps at which a condition has a match."""
        found = self._find(where, self._run.last_step)
        about = {"summary": found.summary, "notices": found.notices, "per_agent": found.per_agent}
        return _json_response({"ranges": consecutive_ranges(found.steps), **about})

    def matching_agents(self, where: str, first: StepQuery, last: StepQuery) -> Response:
        """Respond with the ids that match a condition, by step, for one page of frames."""
        found = self._find(where, self._run.last_step)
        steps = self._run.steps_between(first, last)[: self._pager.page_frames]
        ids = {step: found.agents_at(step) for step in steps}
        return _json_response(
            {s: [*map(id_to_json, n.tolist())] for s, n in ids.items() if n is not None}
        )

    def history(self, overlay: CountingOverlay) -> Response:
        """Respond with the places visited, places of trades or pairs of traders, for the map."""
        return _json_response(overlay_history(self._run, overlay))

    def findings(self) -> Response:
        """Respond with the state of the search for periods in which agents make no progress."""
        return _json_response(self._search.state)

    def schema(self) -> Response:
        """Respond with the SQL console's tables, columns and example queries."""
        return _json_response(self.console.schema())

    def query(self, sql: SqlBody) -> Response:
        """Run `sql`, and respond with its first rows as JSON."""
        return _json_response(self.console.answer(sql))

    def csv(self, sql: SqlBody) -> Response:
        """Run `sql`, and respond with its rows as a CSV file."""
        content, cut_at = self.console.answer_as_csv(sql)
        headers = {} if cut_at is None else {"X-Truncated-At": str(cut_at)}
        return Response(content, media_type="text/csv", headers=headers)

    def _find_matches(self, where: str, last_step: int) -> Matches:
        """Search the whole run. `last_step` keeps a cached search from outliving its run's end."""
        return Matches(self._run, self._run.first_step, where).finish()

    def _require_own_page(self, x_explorer_id: Annotated[str | None, Header()] = None) -> None:
        """Reject a page that an earlier server on this port opened, since its run may differ."""
        if x_explorer_id not in (None, self._id):
            raise HTTPException(
                409,
                "Another explorer now answers at this address, so this page can load no more of "
                "its run. Reload it to see the run that is served now.",
            )

    def _reject_if_files_overwritten(self) -> None:
        if self._run.files.is_overwritten:
            raise HTTPException(
                409,
                "Another run has been copied over this run’s files, so no more of it can be "
                "loaded. Start vmt-explorer again to see the new one.",
            )

    def _recorded_range(self, first: int, last: int) -> tuple[int, int]:
        """Return the first and last recorded step in a range. Respond with 404 if there is none."""
        steps = self._run.frame_steps
        if not (found := self._run.steps_between(first, last)):
            asked = f"step {first:,}" if first == last else f"steps from {first:,} to {last:,}"
            raise HTTPException(
                404, f"The run has no {asked}. It goes from {steps[0]:,} to {steps[-1]:,}."
            )
        return found[0], found[-1]


def _hash_run(run: RunReader) -> str:
    """Return a hash that identifies `run`, and is the same in every explorer that serves it."""
    identity = [str(run.path.resolve().with_suffix("")), str(run.metadata.get("run_id"))]
    return hashlib.sha256(to_json(identity)).hexdigest()[:16]


def _json_response(data: object) -> Response:
    return Response(to_json(data), media_type="application/json")
