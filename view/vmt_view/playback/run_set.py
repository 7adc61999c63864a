"""The run, or the two compared runs, that one picture shows."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

from vmt_assets.themes import Theme
from vmt_recorder.conditions import Matches
from vmt_recorder.errors import RecordingError, print_to_stderr
from vmt_recorder.model import Categorical, FrameColumns, metadata_names
from vmt_recorder.replay import model_code
from vmt_recorder.run import Overview, RunFiles, RunReader
from vmt_view.arrangement.arranger import DEFAULT_SIZE, Arranger, AxisNames
from vmt_view.arrangement.base import Arrangement, Size
from vmt_view.comparison import RunComparison
from vmt_view.looks import Looks
from vmt_view.playback.caches import Moment
from vmt_view.playback.code_reports import CodeSource
from vmt_view.playback.searches import Searches
from vmt_view.playback.viewed_run import ViewedRun
from vmt_view.state.prediction import name_step
from vmt_view.state.view import ViewState
from vmt_view.summary import loading_state, summarise_fork

_SINGLE_PAIR = "This is one pair of runs, so some of the difference may be chance."
_SO_FAR = "Still recording, so this is the outcome so far."
_OUTCOME_HINT = "The outcome appears here at the last step. End goes there."


@dataclass(frozen=True, slots=True)
class RunView:
    """One run with its colours, shapes and view state: all that is needed to draw it alone."""

    run: ViewedRun
    looks: Looks
    view: ViewState
    arranger: Arranger
    world_size: Size = DEFAULT_SIZE
    """The size in design pixels of the world's picture, if it shows groups or a scatter."""

    @property
    def arrangement(self) -> Arrangement:
        """Where the run's agents are drawn."""
        axes = AxisNames(self.view.x, self.view.y)
        return self.arranger.arrangement(self.run, axes, self.world_size)

    @property
    def moment(self) -> Moment | None:
        """The frames at the view's clock position, or None if they are unreadable."""
        return self.run.moment(self.view.clock.position)

    @property
    def frame(self) -> FrameColumns | None:
        """The frame of the step that is under way, or None if it is unreadable."""
        return self.run.frame_at(self.view.clock.frame)

    def arranged_moment(self, position: float | None = None) -> Moment | None:
        """Return `moment`, or that at another clock position, with agents where they are drawn."""
        if (moment := self.moment if position is None else self.run.moment(position)) is None:
            return None
        place = self.arrangement.place
        return replace(moment, frame=place(moment.frame), before=place(moment.before))


class RunSet:
    """A main run and, optionally, a second run that is compared with it. Iterate to get both.

    The runs share their `looks`, so that a colour means the same in both. Clock positions are
    those of the main run. `titles` are names that a lesson gives the runs, or None for each.
    """

    looks: Looks
    arranger: Arranger

    def __init__(
        self,
        files: RunFiles,
        compared_files: RunFiles | None = None,
        *,
        background: bool = False,
        titles: Sequence[str | None] = (),
    ) -> None:
        opened = filter(None, (files, compared_files))
        self._runs = [ViewedRun(each, background=background) for each in opened]
        self.main = self._runs[0]
        self.compared = self._runs[1] if compared_files else None
        self.titles: dict[RunReader, str | None] = dict.fromkeys(self._runs)
        self.titles.update(zip(self._runs, titles, strict=False))
        self.searches = Searches(*self._runs)
        self.comparison: RunComparison | None = None
        self.code_source: CodeSource | None = None
        self._summary: tuple[Hashable, str] = None, ""
        self._choose_looks()
        self.reload_comparison()

    @classmethod
    def open(
        cls,
        path: str | Path,
        *,
        debug: str | Path | None = None,
        compare: str | Path | None = None,
        titles: Sequence[str | None] = (),
        hide_names: bool = False,
    ) -> Self:
        """Open a run, and any run to compare, for offscreen drawing. Raises `RecordingError`."""
        with ExitStack() as cleanup:
            open_files = partial(RunFiles.open, hide_names=hide_names)
            cleanup.callback((files := open_files(path, debug)).close)
            if (compared_files := None if compare is None else open_files(compare)) is not None:
                cleanup.callback(compared_files.close)
            runs = cls(files, compared_files, titles=titles)
            cleanup.pop_all()
        return runs

    def __iter__(self) -> Iterator[ViewedRun]:
        return iter(self._runs)

    def __getitem__(self, side: int) -> ViewedRun:
        return self._runs[side]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.searches.close()
        for run in reversed(self._runs):
            run.close()

    def refresh(self) -> bool:
        """Read the new steps of live runs and retry failed reads. Return True to redraw."""
        needs_redraw = False
        for run in self:
            old_length, had_problem = run.last_position, bool(run.problem)
            changed = run.refresh()
            # A live run's scales are recomputed each time that it has doubled, and when it ends.
            has_doubled = old_length.bit_length() < run.last_position.bit_length()
            is_due = (old_length < 100 or has_doubled) and not self.fork_comparison
            if changed and (is_due or not run.growing):
                self._choose_looks()
            needs_redraw |= changed or run.growing or had_problem
        return needs_redraw

    def use_code(self, source: CodeSource | None) -> None:
        """Allow the user's code to be run again for these runs. Raises `RecordingError`."""
        self.code_source = source
        for run in self if source else ():
            run.code_reports.use(source and source(run))

    def accept_offered_code(self, run: ViewedRun) -> None:
        """Allow the code that has been named or else the script, if any, that `run` offers."""
        script = None if self.code_source else run.code_reports.offered_script
        self.use_code(partial(model_code, script=script) if script else self.code_source)

    def reload_comparison(self) -> None:
        """Rebuild `comparison`, to pick up newly saved results of reruns with other seeds."""
        if self.compared is not None:
            comparison = RunComparison.from_runs(self.main, self.compared)
            first, second = (self.titles[run] or comparison.name_of(run) for run in comparison.runs)
            self.comparison = replace(comparison, names=(first, second))

    @property
    def fork_comparison(self) -> RunComparison | None:
        """The comparison, if its runs are a parent and its fork or two forks of one parent."""
        return self.comparison if self.comparison and self.comparison.is_fork else None

    @property
    def has_only_series(self) -> bool:
        """Whether the world would be empty at every step, so that charts should take its room."""
        counts = (Overview.for_run(run).series["agent_count"].trace for run in self)
        return self.looks.has_only_series and not any(each.high.any() for each in counts)

    @property
    def growing(self) -> bool:
        """Whether either run is still being recorded."""
        return any(run.growing for run in self)

    @property
    def fork_summary(self) -> str:
        """A sentence on the outcome of the fork, as far as both runs are recorded and loaded."""
        comparison = self.fork_comparison
        assert comparison is not None
        key = comparison.last_step, self.growing, self.looks, loading_state(comparison)
        if key != self._summary[0]:
            self._summary = key, summarise_fork(comparison, self.looks)
        return self._summary[1]

    def fork_outcome(self, view: ViewState) -> tuple[str, str]:
        """Return a sentence on a fork and a notice. The outcome waits for the last step."""
        comparison = self.fork_comparison
        assert comparison is not None
        repeats = comparison.repeats
        verdict = repeats and f"{repeats.verdict} Charts over time shade their range."
        if self.main.step_at(view.clock.frame) >= comparison.last_step:
            notice = _SO_FAR if self.growing else verdict or comparison.problem or _SINGLE_PAIR
            return self.fork_summary, notice
        start = name_step(comparison.runs[0], (comparison.fork_step or 0) + 1)
        notice = (verdict or _OUTCOME_HINT) if view.controls else ""
        return f"{comparison.subject}, from {start}.", comparison.problem or notice

    def views(self, view: ViewState, world_size: Size = DEFAULT_SIZE) -> list[RunView]:
        """Return each run at the view's step. A run without that step shows its nearest one."""
        looks = self.looks_for(view)
        main = RunView(self.main, looks, view, self.arranger, world_size)
        if self.compared is None:
            return [main]
        clock, step = view.clock, self.main.step_at(view.clock.frame)
        index = self.compared.index_of(step)
        remaining = clock.frame - clock.position if self.compared.step_at(index) == step else 0
        return [main, replace(main, run=self.compared, view=view.at(max(index - remaining, 0)))]

    def focused_side(self, view: ViewState) -> int:
        """Return the index of the run that the side panel describes."""
        return min(view.side, len(self._runs) - 1)

    def looks_for(self, view: ViewState) -> Looks:
        """Return the agents' colours, shapes and sizes as the view chooses, or the defaults."""
        # A live run's looks are recomputed as it grows, and may then lack the chosen feature.
        looks = self.arranger.looks(AxisNames(view.x, view.y))
        with suppress(RecordingError):
            return looks.with_encoding(view.color_by, view.size_by)
        return looks

    def with_encoding(
        self, view: ViewState, color_by: str | None, size_by: str | None
    ) -> ViewState:
        """Return `view` coloured and sized by the named features. Raises `RecordingError`."""
        looks = self.looks.with_encoding(color_by, size_by)
        return replace(view, color_by=looks.color_by, size_by=looks.size_by)

    def with_axes(self, view: ViewState, x: str | None, y: str | None) -> ViewState:
        """Return `view` as a scatter of the named features, if any. Raises `RecordingError`."""
        axes = self.arranger.match_axes(x, y)
        return replace(view, x=axes.x, y=axes.y)

    def with_condition(self, view: ViewState, where: str | None) -> ViewState:
        """Return `view` with a condition, searched to its first match. Raises `RecordingError`."""
        if where is not None:
            matches = Matches.for_run(self.main, where)
            self.main.loader.cancel(matches)
            for notice in matches.finish(first_only=True).notices:
                print_to_stderr(notice)
        return replace(view, where=where)

    def search_status(self, view: ViewState) -> tuple[str, bool]:
        """Return words on what matches the view's condition, and whether they are a warning."""
        parts, warnings = [], []
        for each in self.views(view):
            if matches := each.run.matches(view.where):
                prefix, step = self.prefix_for(each.run), each.run.step_at(each.view.clock.frame)
                found = filter(None, (matches.describe_step(step), matches.summary))
                parts += [] if matches.problem else [prefix + "  ·  ".join(found)]
                texts = [matches.problem] if matches.problem else matches.notices
                warnings += [prefix + text for text in texts]
        return "     ".join(parts + warnings), bool(warnings)

    def named_steps(self, theme: Theme) -> list[tuple[int, str, str]]:
        """Return the step, name and colour of each phase and policy change on the timeline."""
        if self.fork_comparison:
            return self.fork_comparison.named_steps(theme)
        return [(step, name, theme.muted) for step, name in Overview.for_run(self.main).named_steps]

    def prefix_for(self, run: ViewedRun) -> str:
        """Return the prefix, such as "A: ", that says which of two runs a sentence is about."""
        if self.compared is None:
            return ""
        name = self.fork_comparison.name_of(run) if self.fork_comparison else self.titles[run]
        return f"{name or 'AB'[run is self.compared]}: "

    def notices(
        self,
        check_font: Callable[[str], Sequence[str]] = lambda text: (),
        *,
        include_model_limits: bool = True,
    ) -> list[str]:
        """Return warnings on what each run's recording omits, prefixed with the run's name.

        `check_font` is given a run's non-ASCII words, and returns notices on any it cannot draw.
        """
        notices = []
        for run in self:
            texts = run.notices(include_model_limits=include_model_limits)
            texts += check_font(self._non_ascii_words[run])
            notices += [self.prefix_for(run) + text for text in texts]
        return notices

    def _choose_looks(self) -> None:
        """Choose colours, shapes and sizes for the runs, and update what depends on them."""
        self.looks = Looks(*self._runs)
        self.arranger = Arranger(self.looks, *self._runs)
        self._non_ascii_words = {run: _non_ascii_words(run, self.looks) for run in self}
        for run in self:
            run.resize_frame_cache(self.looks.population)


def _non_ascii_words(run: RunReader, looks: Looks) -> str:
    """Return the names in a run that a picture may show and that a font may not cover."""
    words = {run.title, *looks.goods, *looks.features, *metadata_names(run.metadata, "series")}
    words |= {phase.name for _, phase in run.phases} | {each.name for each in run.bookmarks.markers}
    words |= {change.name for change in run.changes}
    for survey in (looks.walkers, looks.tiles):
        texts = (column for _, column in survey.agents.columns() if isinstance(column, Categorical))
        words |= {name for column in texts for name in column.names if name}
    return " ".join(sorted(word for word in words if not word.isascii()))
