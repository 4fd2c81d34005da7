"""Finding every situation that an env can reach."""

from collections.abc import Callable, Collection, Hashable
from contextlib import suppress
from random import Random
from typing import TypeVar

from ...progress import progress_bar
from ..table import Flags
from ..trust import DEFAULT_STEP_LIMIT
from .bench import Bench
from .errors import TabulateError, TooLargeError
from .findings import hidden_state, reads_its_clock, too_many_states
from .graph import Graph, Situation
from .likeness import behaviour
from .runner import Outcome, Revised, Runner
from .script import Script
from .snapshot import Memory
from .stand_ins import Horizon
from .starts import Starts
from .timeline import Timeline, TimeMatters

Result = TypeVar("Result")

MAX_STATES = 100_000
#: `solve` ignores the step limit, so the search goes on past it, if that ends within so many more.
MOST_BEYOND_LIMIT = 10_000
# The numbers that the snapshots hold between them, at 8 bytes each.
_MAX_VALUES = 50_000_000
_SCOUT_FROM, _SCOUTING_ROUND = 1000, 1000


def exploring(
    bench: Bench,
    work: "Callable[[Explorer], Result]",
    *,
    ignore: Collection[str] = (),
    progress: bool | None = None,
    notes_draws: bool = False,
    legal: Flags | None = None,
) -> Result:
    """Do some `work` on the env, and again whenever more is learned about its variables."""
    with progress_bar("States", 1, progress) as report, bench.scripted(ignore) as survey:
        memory = Memory(survey, ignore)
        while True:
            with suppress(Revised):
                runner = Runner(bench, memory, notes_draws, legal)
                try:
                    result = work(Explorer(runner, bench.step_limit, report))
                except TabulateError:
                    runner.watch()  # a refusal holds no more than a result if this raises
                    raise
                runner.watch()
                return result


class Explorer:
    def __init__(self, runner: Runner, step_limit: int | None, report: Callable[..., None]) -> None:
        self.runner, self._step_limit, self._reveal = runner, step_limit, False
        self._report, self._chooser = report, Random(0)
        self._timeline, self._starts = Timeline(runner, step_limit), Starts(runner)
        self._walk_a_little()

    def explore(self, reveal: bool = False) -> Graph:
        """Unless it may `reveal`, this stops at the first look-alikes that behave differently."""
        self._reveal = reveal
        self._starts.find_more()
        while True:
            graph = self._new_graph(counts_time=False)
            try:
                self._search(graph)
            except TimeMatters as clue:
                graph = self._search_through_time(graph, *clue.args)
            if not self._starts.find_more():
                return graph

    def timeout_as_termination(self) -> int | None:
        """The step after which the env's own counter terminates a step that otherwise goes on."""
        inner = self.runner.reset(self.runner.fresh, Script((), 0)).inner
        last = self._timeline.last_step(inner)
        if last is None or last > (self._step_limit or last):
            return None
        first, final = (
            [outcome for row in self._timeline.rows(inner, time) for outcome in row or ()]
            for time in (0, last - 1)
        )
        going = {outcome.observation for outcome in first if not outcome.ends}
        is_unseen = any(outcome.observation in going for outcome in final)
        return last if is_unseen and all(outcome.terminated for outcome in final) else None

    def _walk_a_little(self) -> None:
        """Most of what is to be learned about the env's variables shows within a few steps."""
        for episode in range(4):
            now = self.runner.reset(self.runner.fresh, Script((), episode))
            for time in range(min(20, self._step_limit or 20)):
                if (now := self._random_step(now.inner, time)).ends:
                    break

    def _random_step(self, inner: int, time: int) -> Outcome:
        action = self._chooser.choice(self.runner.allowed_actions(inner))
        script = Script((), self._chooser.getrandbits(32))
        return self.runner.step(inner, time, action, Horizon(), script)

    def _new_graph(self, counts_time: bool) -> Graph:
        graph = Graph(self._starts.kinds, self._step_limit, counts_time)
        graph.depths = {Situation(*outcome[:2]): 0 for kind in graph.starts for outcome in kind}
        return graph

    def _search_through_time(self, timeless: Graph, inner: int, time: int) -> Graph:
        graph, timeline = self._new_graph(counts_time=True), self._timeline
        with suppress(TabulateError):  # that state may never be reached so late
            if not (graph.step_limit or timeline.last_step(inner)):
                graph.step_limit = DEFAULT_STEP_LIMIT
        try:
            self._search(graph)
        except TooLargeError:
            now = next(each for each in timeless.depths if each.inner == inner)
            pair = {now._replace(time=each): timeline.rows(inner, each) for each in (0, time)}
            if self._reveal or not (error := hidden_state(self.runner, pair, Outcome.seen)):
                raise
            raise error from None
        return graph

    def _search(self, graph: Graph) -> None:
        """Breadth first, so that all within the step limit is known before anything beyond it."""
        queue, within, has_scouted = list(graph.depths), None, graph.counts_time
        looks: dict[int, Hashable] = {}
        for done, situation in enumerate(queue):
            if within is None and graph.depths[situation] == graph.step_limit:
                within = done
            try:
                if within is not None and (graph.counts_time or done - within > MOST_BEYOND_LIMIT):
                    raise TooLargeError
                self._visit(graph, situation, looks)
                queue += self._discoveries(graph, situation)
                self._refuse_growth(queue, done + 1)
                if not has_scouted and within is None and done > _SCOUT_FROM:
                    has_scouted = True
                    self._scout(graph)
            except (TabulateError, TimeMatters):
                if within is None:
                    raise
                graph.rows = {each: graph.rows[each] for each in queue[:within]}
                return
            self._report(done + 1, len(queue))

    def _visit(self, graph: Graph, situation: Situation, looks: dict[int, Hashable]) -> None:
        graph.rows[situation] = rows = self._timeline.rows(situation.inner, situation.time)
        if not graph.counts_time:
            self._timeline.check(situation.inner)
            graph.step_limit = self._timeline.own_limit or self._step_limit
            graph.times_success = self._timeline.times_success
        if not self._reveal:  # there is no need to find every state before refusing
            look = behaviour(rows, Outcome.seen)
            if looks.setdefault(situation.observation, look) != look:
                alike = {s: r for s, r in graph.rows.items() if s[1] == situation.observation}
                raise hidden_state(self.runner, alike, Outcome.seen) or AssertionError

    def _discoveries(self, graph: Graph, situation: Situation) -> list[Situation]:
        onward = (o for row in graph.rows[situation] for o in row or () if not o.ends)
        reached = dict.fromkeys(graph.after(situation, outcome) for outcome in onward)
        new = [each for each in reached if each not in graph.depths]
        graph.depths.update(dict.fromkeys(new, graph.depths[situation] + 1))
        return new

    def _refuse_growth(self, found: list[Situation], done: int) -> None:
        if len(found) > MAX_STATES or self.runner.size > _MAX_VALUES:
            raise too_many_states(self.runner, found, MAX_STATES)
        if done > 10 and self._timeline.spans_per_state * len(found) > 4 * MAX_STATES:
            raise reads_its_clock(self.runner)

    def _scout(self, graph: Graph) -> None:
        """Walk at random while that finds new states: the quick way to learn of far too many."""
        limit, depths = graph.step_limit or MAX_STATES + 1, dict(graph.depths)
        found, known, now = list(depths), 0, None
        while len(found) - known > _SCOUTING_ROUND / 10:
            known = len(found)
            for _ in range(_SCOUTING_ROUND):
                now = now or self._chooser.choice(found)
                outcome, depth = self._random_step(now.inner, 0), depths[now] + 1
                now = None if outcome.ends or depth >= limit else Situation(*outcome[:2])
                if now and now not in depths:
                    depths[now] = depth
                    found.append(now)
                    self._refuse_growth(found, 0)
            self._report(len(graph.rows), len(found))
