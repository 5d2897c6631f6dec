"""The ladder page: a recorded ladder, or one that is computed now."""

from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import Depends, Response
from starlette.concurrency import run_in_threadpool

from longgame.core import AnyGame
from longgame.core.errors import require_known
from longgame.evaluate import ladder
from longgame.serve.arena.game_pages import GamePages, Pages
from longgame.serve.arena.result_index import IndexEntry, LadderRecord, LadderRow, choose
from longgame.serve.arena.site import AnyPagesDep, Site, SiteDep, chart_reply, new_router
from longgame.serve.http_errors import RefusalError
from longgame.serve.schemas import Seed

FRESH, FRESH_EPISODES = "fresh", 50

router = new_router()


@dataclass(frozen=True)
class LadderView:
    entries: list[IndexEntry[LadderRecord]]
    entry: IndexEntry[LadderRecord] | None
    """None if it was computed now."""
    record: LadderRecord
    tasks: list[str]
    task: str
    objective: str

    @property
    def rows(self) -> list[LadderRow]:
        rows = [row for row in self.record.rows if row.task == self.task]
        return sorted(rows, key=lambda row: (-row.objective.mean, -row.episode_return.mean))


def recorded_ladders(site: Site, pages: Pages) -> list[IndexEntry[LadderRecord]]:
    """Those with the game's shipped models come first, and then the one that bears its name."""

    def place(entry: IndexEntry[LadderRecord]) -> tuple[bool, bool]:
        has_model = any(row.agent in pages.ui.models for row in entry.content.rows)
        return not (entry.is_shipped and has_model), entry.name != pages.name

    return sorted(site.results.ladders(pages.name), key=place)


async def _shown(
    pages: AnyPagesDep,
    site: SiteDep,
    source: str | None = None,
    task: str | None = None,
    bank: Seed = 0,
) -> LadderView:
    entries = await run_in_threadpool(recorded_ladders, site, pages)
    entry = None if source == FRESH else choose(entries, source)
    game = pages.game if isinstance(pages, GamePages) else None
    if entry:
        tasks = list({row.task: 0 for row in entry.content.rows})
    elif game:
        tasks = game.chosen_tasks(None)
    else:
        raise RefusalError(404, "No such ladder of this environment is recorded.")
    if task is None or task not in tasks:
        # A form that changes the source still names the last source's task.
        if task and game:
            require_known("task", task, [*tasks, *game.tasks])
        task = tasks[0]
    record = entry.content if entry else await site.jobs.result(_rank, game, task, bank)
    return LadderView(entries, entry, record, tasks, task, record.objective or pages.objective)


ViewDep = Annotated[LadderView, Depends(_shown)]


def _rank(game: AnyGame, task: str, bank: int) -> LadderRecord:
    ranked = ladder(game, tasks=[task], episodes=FRESH_EPISODES, seed=bank)
    return LadderRecord.model_validate(ranked.to_json())


@router.get("/games/{game}/ladder")
async def page(pages: AnyPagesDep, site: SiteDep, shown: ViewDep) -> Response:
    return site.page(pages, "ladder", shown=shown)


@router.get("/games/{game}/ladder/{measure}.{suffix}")
def chart(
    shown: ViewDep,
    measure: Literal["objective", "return"],
    suffix: Literal["json", "png"],
) -> Response:
    from longgame.charts.arena import ladder_chart

    is_return = measure == "return"
    rows = {
        _label(row, shown.record): row.episode_return if is_return else row.objective
        for row in shown.rows
    }
    title = measure if is_return else shown.objective
    return chart_reply(ladder_chart(rows, title, shown.record.reference), suffix)


def _label(row: LadderRow, record: LadderRecord) -> str:
    """Losses come first, since a chart cuts a long name short."""
    lost = f"({row.lost:,} of {record.episodes:,} lost) " * bool(row.lost)
    return lost + row.agent + " (oracle)" * (row.oracle and row.agent != "oracle")
