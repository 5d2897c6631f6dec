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
from longgame.serve.arena.site import InWing, OnSite, new_router
from longgame.serve.arena.wings import choices
from longgame.serve.http_errors import RefusalError
from longgame.serve.match_routes import MatchDep, SeatToken

SAMPLED_EPISODES = 10

router = new_router()


@router.get("/")
def home(site: OnSite) -> Response:
    featured = next(iter(site.wings.values()), None)
    return site.render("home.html", featured=featured, proofs=proofs(site))


@router.get("/games/models")
async def models(site: OnSite) -> Json:
    registry = site.pool.registry
    return {
        "models": [
            {"game": wing.room.title, "name": name, **registry.models.state(wing.game, name)}
            for wing in site.wings.values()
            for name in wing.room.models
        ]
    }


class Wanted(BaseModel):
    agent: str
    seat: str
    options: Json = {}


@router.post("/games/{game}/models", status_code=204)
async def load_model(wing: InWing, site: OnSite, wanted: Wanted) -> None:
    registry = site.pool.registry
    await registry.load(registry.game(wing.name, wanted.options), {wanted.seat: wanted.agent})


@router.get("/games/{game}/matches/{id}/details")
async def details(hosted: MatchDep, token: SeatToken, wing: InWing) -> Json:
    if hosted.match.game.name != wing.name or wing.room.details is None:
        raise RefusalError(404, "This game has no details of that match.")
    return wing.room.details(hosted.match.view(hosted.seat_of(token)))


@router.get("/games/{game}")
async def rules(wing: InWing, site: OnSite) -> Response:
    game, task = wing.game, next(iter(wing.game.tasks))
    state = game.start(task, 0)
    return site.page(
        wing,
        "rules",
        choices=choices(site.pool.registry, game),
        instructions={seat: game.instructions(game.view(state, seat)) for seat in game.seats},
        earned=await site.workshop.result(_mean_components, game),
        sampled=SAMPLED_EPISODES,
    )


@router.get("/games/{game}/{slug}")
async def any_page(wing: InWing, site: OnSite, slug: str) -> Response:
    if slug not in wing.pages:
        raise RefusalError(404, unknown_name("page", slug, wing.pages))
    return site.page(wing, slug)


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
