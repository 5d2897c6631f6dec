"""The home page, a game's rules, and the pages that their scripts fill."""

from collections import Counter

from fastapi import Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel

from longgame.core import AnyGame, held_out_seeds
from longgame.core.episode import Json
from longgame.core.errors import unknown_name
from longgame.evaluate import play
from longgame.evaluate.ranking import REFERENCE
from longgame.match import Match
from longgame.match.record import parse_record
from longgame.serve.arena.claims import proofs
from longgame.serve.arena.game_pages import GamePages, choices
from longgame.serve.arena.site import AnyPagesDep, PagesDep, SiteDep, new_router
from longgame.serve.episode_routes import EpisodeId
from longgame.serve.http_errors import RefusalError
from longgame.serve.match_routes import MatchDep, SeatToken

SAMPLED_EPISODES = 10

router = new_router()


@router.get("/")
def home(site: SiteDep) -> Response:
    featured = next(iter(site.games.values()), None)
    recipes = (pages.ui.quick_recipe for pages in site.games.values())
    return site.render(
        "home.html",
        featured=featured,
        recipe=next(filter(None, recipes), "RECIPE"),
        environments=site.environments().values(),
        proofs=proofs(site),
    )


@router.get("/games/models")
async def models(site: SiteDep) -> Json:
    registry = site.pool.registry
    return {
        "models": [
            {"game": pages.ui.title, "name": name, **registry.models.state(pages.game, name)}
            for pages in site.games.values()
            for name in pages.ui.models
        ],
        "games": {
            name: {"title": pages.ui.title, "endings": dict(pages.ui.endings)}
            for name, pages in site.games.items()
        },
    }


class Wanted(BaseModel):
    agent: str
    seat: str
    options: Json = {}


@router.post("/games/{game}/models", status_code=204)
async def load_model(pages: PagesDep, site: SiteDep, wanted: Wanted) -> None:
    registry = site.pool.registry
    await registry.load(registry.game(pages.name, wanted.options), {wanted.seat: wanted.agent})


@router.get("/games/{game}/matches/{id}/details")
async def details(hosted: MatchDep, token: SeatToken, pages: PagesDep) -> Json:
    if hosted.match.game.name != pages.name or pages.ui.details is None:
        raise RefusalError(404, "This game has no details of that match.")
    return pages.ui.details(hosted.match.view(hosted.seat_of(token)))


@router.get("/games/{game}/episodes/{id}/details")
def last_details(episode_id: EpisodeId, seat: str, pages: PagesDep, site: SiteDep) -> Json:
    """The same at the end of a stored episode, which has no secrets left."""
    record = site.pool.writer.store.record(episode_id)
    episode = record and parse_record(record, episode_id)[0]
    if not episode or episode.game != pages.name or pages.ui.details is None:
        raise RefusalError(404, "This game has no details of that episode.")
    match = Match(type(pages.game)(**episode.options), episode.task, episode.seed, record=True)
    if not all(map(match.repeat, episode.turns)):
        raise RefusalError(410, "It was played under other rules, so its details are not known.")
    return pages.ui.details(match.view(seat))


@router.get("/games/{game}/matches/{id}/seat")
async def about_the_seat(hosted: MatchDep, token: SeatToken, site: SiteDep) -> Json:
    seat = hosted.seat_of(token)
    return {
        "instructions": hosted.match.game.instructions(hosted.match.view(seat)),
        "seconds_left": hosted.seconds_left(seat),
        "idle_seconds": site.pool.limits.idle_seconds,
    }


@router.get("/games/{game}")
async def rules(pages: AnyPagesDep, site: SiteDep, task: str | None = None) -> Response:
    if not isinstance(pages, GamePages):
        return RedirectResponse(f"{pages.path}/{next(iter(pages.tabs))}")
    game = pages.game
    [task] = game.chosen_tasks(task)[:1]
    state = game.start(task, 0)
    return site.page(
        pages,
        "rules",
        shown_task=task,
        choices=choices(site.pool.registry, game),
        instructions={seat: game.instructions(game.view(state, seat)) for seat in game.seats},
        earned=await site.jobs.result(_mean_components, game),
        sampled=SAMPLED_EPISODES,
    )


@router.get("/games/{game}/{slug}")
async def any_page(pages: AnyPagesDep, site: SiteDep, slug: str) -> Response:
    if slug not in pages.tabs:
        raise RefusalError(404, unknown_name("page", slug, pages.tabs))
    return site.page(pages, slug)


def _mean_components(game: AnyGame) -> dict[str, dict[str, float]]:
    """What two agents earn in the first seat and task, by component."""
    means = {}
    for agent in (REFERENCE, "random"):
        totals: Counter[str] = Counter()
        for seed in held_out_seeds(0, SAMPLED_EPISODES):
            for turn in play(game, agent, seed=seed).turns:
                totals.update(turn.rewards.get(game.seats[0], {}))
        means[agent] = {name: total / SAMPLED_EPISODES for name, total in totals.items()}
    return means
