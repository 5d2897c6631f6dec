"""The home page, a game's rules, and the pages that their scripts fill."""

from collections import Counter

from fastapi import Response
from pydantic import BaseModel

from longgame.core import AnyGame, held_out_seeds
from longgame.core.episode import Json
from longgame.core.errors import unknown_name
from longgame.evaluate import play
from longgame.evaluate.ranking import REFERENCE
from longgame.serve.arena.claims import proofs
from longgame.serve.arena.game_pages import choices
from longgame.serve.arena.site import PagesDep, SiteDep, new_router
from longgame.serve.http_errors import RefusalError
from longgame.serve.match_routes import MatchDep, SeatToken

SAMPLED_EPISODES = 10

router = new_router()


@router.get("/")
def home(site: SiteDep) -> Response:
    featured = next(iter(site.games.values()), None)
    return site.render("home.html", featured=featured, proofs=proofs(site))


@router.get("/games/models")
async def models(site: SiteDep) -> Json:
    registry = site.pool.registry
    return {
        "models": [
            {"game": pages.ui.title, "name": name, **registry.models.state(pages.game, name)}
            for pages in site.games.values()
            for name in pages.ui.models
        ]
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


@router.get("/games/{game}")
async def rules(pages: PagesDep, site: SiteDep) -> Response:
    game, task = pages.game, next(iter(pages.game.tasks))
    state = game.start(task, 0)
    return site.page(
        pages,
        "rules",
        choices=choices(site.pool.registry, game),
        instructions={seat: game.instructions(game.view(state, seat)) for seat in game.seats},
        earned=await site.jobs.result(_mean_components, game),
        sampled=SAMPLED_EPISODES,
    )


@router.get("/games/{game}/{slug}")
async def any_page(pages: PagesDep, site: SiteDep, slug: str) -> Response:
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
