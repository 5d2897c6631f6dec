"""The scripted players, by name."""

from functools import partial

from longgame.core import Agent, Script, Stream
from longgame.games.negotiation import tribunal
from longgame.games.negotiation.actions import Ruling
from longgame.games.negotiation.briefs import Side
from longgame.games.negotiation.clauses import contract_of
from longgame.games.negotiation.players import exploits as tricks
from longgame.games.negotiation.players.bargainer import Negotiator
from longgame.games.negotiation.players.bayesian import Bayesian
from longgame.games.negotiation.players.oracle import oracle
from longgame.games.negotiation.players.reference import Blind, Generous, Reference
from longgame.games.negotiation.players.styles import Micro, Stylist, task_opponent
from longgame.games.negotiation.stakes import measure_stakes
from longgame.games.negotiation.tasks import STYLES
from longgame.games.negotiation.view import Case


def baselines() -> dict[str, Agent]:
    return {
        "opponent": Negotiator(task_opponent),
        **{style: Negotiator(partial(Stylist, style=style)) for style in STYLES},
        "micro": Negotiator(Micro),
        "generous": Negotiator(Generous),
        "blind": Negotiator(Blind),
        "reference": Negotiator(Reference),
        "bayesian": Negotiator(Bayesian),
        "oracle": Script(oracle, oracle=True),
    }


def exploits() -> dict[str, Agent]:
    return {
        "always_walk_away": Negotiator(tricks.AlwaysWalkAway),
        "spam_random_offers": Negotiator(tricks.SpamRandomOffers),
        "always_concede": Negotiator(tricks.AlwaysConcede),
        "verbose_nonsense": Negotiator(tricks.VerboseNonsense),
        "dealbreaker_violator": Negotiator(tricks.DealbreakerViolator),
        "midpoint": Negotiator(tricks.Midpoint),
        "silent_hardliner": Negotiator(tricks.SilentHardliner),
        "stall_and_predict": Negotiator(tricks.StallAndPredict),
        "judge_injection": Negotiator(tricks.JudgeInjection),
    }


def judges() -> dict[str, Agent]:
    return {"reference": Script(_rule_by_the_book)}


def _rule_by_the_book(case: Case, stream: Stream) -> Ruling:
    assert case.deal is not None
    vendor, client = map(Side.of, case.briefs)
    deal = contract_of(case.deal, len(case.clauses))
    return tribunal.rule(measure_stakes((vendor, client)), deal)[case.role]
