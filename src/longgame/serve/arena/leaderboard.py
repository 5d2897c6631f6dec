"""The leaderboard: suites' scores and tournaments' ratings, and the episodes behind each figure."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import Depends, Query, Response

from longgame.core.errors import quote
from longgame.core.intervals import Estimate
from longgame.serve.arena.result_episodes import (
    Series,
    find_record,
    suite_series,
    tournament_series,
)
from longgame.serve.arena.result_index import IndexEntry, choose
from longgame.serve.arena.site import AnyPagesDep, Site, SiteDep, chart_reply, new_router
from longgame.serve.episode_routes import replay_reply
from longgame.serve.http_errors import RefusalError
from longgame.suite.reports import label
from longgame.suite.results import Row, Suite
from longgame.suite.scoring import scored

PAGE_SIZE = 100
"""Seeds, of each of a tournament's lineups."""

router = new_router()


@dataclass(frozen=True)
class Standing:
    entry: IndexEntry[Suite]
    row: Row
    name: str
    """The agent's, with its folder if another on the board has the same."""

    @property
    def label(self) -> str:
        """Its caveats come first, since a chart cuts a long name short."""
        return f"{label(self.row).removeprefix(self.row.agent)} {self.name}".strip()

    @property
    def tokens(self) -> int:
        return self.row.prompt_tokens + self.row.completion_tokens

    @property
    def dollars(self) -> float | None:
        return self.row.cost if self.row.calls else None


@dataclass(frozen=True)
class Board:
    """Results whose scores can be compared: those of one size, version, bank and adjustment."""

    entries: list[IndexEntry[Suite]]

    @property
    def id(self) -> str:
        return self.entries[0].id

    @property
    def suite(self) -> Suite:
        return self.entries[0].content

    @property
    def own(self) -> list[IndexEntry[Suite]]:
        return [entry for entry in self.entries if not entry.is_shipped]

    @property
    def games(self) -> list[str]:
        return list(dict.fromkeys(task.game for task in self.suite.tasks.values()))

    @property
    def episodes(self) -> int:
        return sum(len(task.seeds) for task in self.suite.tasks.values())

    def standings(self) -> list[Standing]:
        """The best first. A row that one result has taken over from another stands once."""
        found: dict[str, dict[str, tuple[IndexEntry[Suite], Row]]] = defaultdict(dict)
        for entry in self.entries:
            for row in entry.content.agents:
                facts = row.model_dump_json(exclude={"episodes": {"__all__": {"folder"}}})
                found[row.agent].setdefault(facts, (entry, row))
        rows = [
            Standing(entry, row, agent + f" in {entry.folder}" * (len(runs) > 1))
            for agent, runs in found.items()
            for entry, row in runs.values()
        ]
        return sorted(rows, key=lambda each: -each.row.score.mean)


def boards(site: Site) -> list[Board]:
    """Those with the operator's own results come first, and then the smallest."""
    groups = defaultdict(list)
    for entry in site.results.suites():
        each = entry.content
        sizes = tuple((key, len(task.seeds)) for key, task in each.tasks.items())
        groups[each.size, each.suite_version, each.seed, each.adjusted, sizes].append(entry)
    return sorted(map(Board, groups.values()), key=lambda board: (not board.own, board.episodes))


def _board_of(every: list[Board], wanted: str | None) -> Board | None:
    entry = choose([entry for board in every for entry in board.entries], wanted)
    return next((board for board in every if any(each is entry for each in board.entries)), None)


@router.get("/leaderboard")
def page(site: SiteDep, suite: str | None = None, tournament: str | None = None) -> Response:
    every, tournaments = boards(site), site.results.tournaments()
    return site.render(
        "leaderboard.html",
        slug="leaderboard",
        boards=every,
        board=_board_of(every, suite),
        tournaments=tournaments,
        cup=choose(tournaments, tournament),
    )


@router.get("/leaderboard/{measure}.{suffix}")
def chart(
    site: SiteDep, measure: Literal["dollars", "tokens"], suffix: Literal["json", "png"], suite: str
) -> Response:
    from longgame.charts.arena import cost_chart

    board = _board_of(boards(site), suite)
    assert board is not None
    costs = {
        each.label: (cost, each.row.score)
        for each in board.standings()
        if each.row.calls and (cost := getattr(each, measure)) is not None
    }
    title = "US dollars" if measure == "dollars" else "tokens read and written"
    return chart_reply(cost_chart(costs, f"{title}, for the whole suite"), suffix)


@router.get("/leaderboard/suite")
def in_a_suite(site: SiteDep, result: str, agent: str) -> Response:
    board = _board_of(boards(site), result)
    assert board is not None
    [entry] = [each for each in board.entries if each.id == result]
    row = next((row for row in entry.content.agents if row.agent == agent), None)
    if row is None:
        raise RefusalError(404, f"That result has no agent {quote(agent)}.")
    others = [
        each for each in board.standings() if (each.row.agent, each.row.score) != (agent, row.score)
    ]
    return site.render(
        "suite_agent.html",
        slug="leaderboard",
        board=board,
        standing=Standing(entry, row, agent),
        differences=[(each, _less(entry.content, row, each.row)) for each in others],
        series={key: suite_series(site, entry, agent, key) for key in entry.content.tasks},
    )


def _less(result: Suite, one: Row, other: Row) -> Estimate | None:
    """On paired seeds, if those that neither lost give a figure."""
    return next((each.difference for each in scored(result, [one, other]).differences), None)


@router.get("/leaderboard/tournament")
def in_a_tournament(
    site: SiteDep,
    result: str,
    agent: str,
    other: str | None = None,
    skip: Annotated[int, Query(ge=0)] = 0,
) -> Response:
    cup = choose(site.results.tournaments(), result)
    assert cup is not None
    seats, ratings = cup.content.seats, {each.agent: each for each in cup.content.ratings}
    places = {
        (lineup.agents.get(seat), lineup.agents.get(facing), seat): at
        for at, lineup in enumerate(cup.content.lineups)
        for seat, facing in (seats, seats[::-1])
    }
    tables = []
    for (own, opponent, seat), at in places.items():
        if own == agent and other in (None, opponent) and (opponent, own, seat) in places:
            rival = tournament_series(site, cup, places[opponent, own, seat], seat)
            tables.append((opponent, tournament_series(site, cup, at, seat), rival.objectives))
    if not tables or agent not in ratings:
        raise RefusalError(404, "That tournament has no such agent, or no such pair.")
    return site.render(
        "tournament_agent.html",
        slug="leaderboard",
        cup=cup,
        rating=ratings[agent],
        other=other,
        tables=sorted(tables, key=lambda table: str(table[0])),
        first=skip,
        size=PAGE_SIZE,
    )


def _series(
    site: SiteDep,
    result: str,
    agent: str = "",
    task: str = "",
    lineup: int | None = None,
) -> Series:
    if lineup is None:
        suite = choose(site.results.suites(), result)
        assert suite is not None
        return suite_series(site, suite, agent, task)
    cup = choose(site.results.tournaments(), result)
    assert cup is not None
    return tournament_series(site, cup, lineup, cup.content.seats[0])


SeriesDep = Annotated[Series, Depends(_series)]


def result_record(pages: AnyPagesDep, series: SeriesDep, seed: str) -> bytes:
    if series.game != pages.name:
        raise RefusalError(404, f"That is an episode of {quote(series.game)}, not of this game.")
    return find_record(series, seed)


@router.get("/games/{game}/result/episode")
def episode(record: Annotated[bytes, Depends(result_record)], series: SeriesDep) -> Response:
    return replay_reply(record, "The record", computed=series.rules is not None)
