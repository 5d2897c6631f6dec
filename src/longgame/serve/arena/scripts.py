"""What a page asks of a game's scripts. These episodes are computed, and never stored."""

from dataclasses import asdict
from typing import Annotated

from fastapi import Depends, Response
from pydantic import TypeAdapter, ValidationError
from starlette.concurrency import run_in_threadpool

from longgame.audit.games.case import Case, Maker
from longgame.audit.games.sandbox import SEARCH, try_attack
from longgame.core import AnyGame, Player, UsageError
from longgame.core.episode import Json
from longgame.core.errors import quote, require_known
from longgame.serve.agent_registry import is_script
from longgame.serve.arena.game_pages import choices
from longgame.serve.arena.site import PagesDep, SiteDep, new_router
from longgame.serve.episode_routes import replay_reply
from longgame.serve.schemas import Seed

_OPTIONS = TypeAdapter(Json)

router = new_router()


async def _variant(pages: PagesDep, site: SiteDep, options: str = "{}") -> AnyGame:
    try:
        return site.pool.registry.game(pages.name, _OPTIONS.validate_json(options))
    except ValidationError:
        raise UsageError("The options must be a JSON object.") from None


Variant = Annotated[AnyGame, Depends(_variant)]


async def _case(game: Variant, task: str | None = None, seat: str | None = None) -> Case:
    [task], seat = game.chosen_tasks(task)[:1], seat or game.seats[0]
    require_known(f"{game.name} seat", seat, game.seats)
    return Case(game, task, seat)


InCase = Annotated[Case, Depends(_case)]


@router.get("/games/{game}/choices")
async def list_choices(game: Variant, site: SiteDep) -> Json:
    return choices(site.pool.registry, game)


@router.get("/games/{game}/verdict")
async def verdict(case: InCase, site: SiteDep, attack: str) -> Json:
    judged, _ = await site.jobs.result(try_attack, case.game, case.task, case.seat, attack)
    return asdict(judged)


async def script_record(case: InCase, site: SiteDep, agent: str, seed: Seed) -> bytes:
    where = case.game, case.task, case.seat
    if agent == SEARCH:
        _, make = await site.jobs.result(try_attack, *where, agent)
    elif is_script(case.game, case.seat, agent):
        make = None
    else:
        raise UsageError(f"{quote(agent)} is not one of the scripts of {case.game.name}.")
    return await run_in_threadpool(_play, case, agent, make or case.maker(agent), seed)


@router.get("/games/{game}/episode")
def episode(record: Annotated[bytes, Depends(script_record)], agent: str) -> Response:
    return replay_reply(record, agent, computed=True)


def _play(case: Case, name: str, make: Maker, seed: int) -> bytes:
    agent = make()
    [match] = case.matches(agent, [seed], record=True)
    [record] = case.file(name, match, Player(name, agent.oracle)).values()
    return record
