"""The scripted players, by name."""

from collections.abc import Sequence
from functools import partial
from weakref import WeakKeyDictionary

from longgame.core import Agent, Decision, Request, Script, Sitting, Stream
from longgame.games.negotiation import tribunal
from longgame.games.negotiation.actions import Ruling
from longgame.games.negotiation.briefs import Side
from longgame.games.negotiation.clauses import contract_of
from longgame.games.negotiation.dialogue.players import Oracle
from longgame.games.negotiation.dialogue.roster import PLAYERS, Player
from longgame.games.negotiation.dialogue.view import DialogueView
from longgame.games.negotiation.players import exploits as tricks
from longgame.games.negotiation.players.bargainer import Bargainer, Negotiator
from longgame.games.negotiation.players.bayesian import Bayesian
from longgame.games.negotiation.players.oracle import oracle
from longgame.games.negotiation.players.reference import Blind, Generous, Reference
from longgame.games.negotiation.players.styles import Micro, Stylist, task_opponent
from longgame.games.negotiation.stakes import measure_stakes
from longgame.games.negotiation.tasks import STYLES
from longgame.games.negotiation.view import Case


class Lawyer(Agent):
    """A named agent, which has one way to play the tasks with speech acts and one for the rest."""

    def __init__(self, name: str, usual: Agent) -> None:
        self._make, self._usual, self.oracle = PLAYERS[name], usual, usual.oracle
        self._players: WeakKeyDictionary[Sitting, Player] = WeakKeyDictionary()

    def decide(self, requests: Sequence[Request]) -> Sequence[Decision]:
        usual = [request for request in requests if not isinstance(request.view, DialogueView)]
        decisions = self._usual.decide(usual)
        if len(usual) == len(requests):
            return decisions
        rest = iter(decisions)
        return [self._talk(r) if isinstance(r.view, DialogueView) else next(rest) for r in requests]

    def _talk(self, request: Request) -> Decision:
        if request.sitting not in self._players:
            self._players[request.sitting] = self._make(request.view, request.sitting.stream)
        player = self._players[request.sitting]
        if isinstance(player, Oracle):
            other = request.state.account.parties[1 - request.view.mandate.seat]
            player.truth = other.mandates[-1], other.temper
        return Decision(player.move(request.view))


def baselines() -> dict[str, Agent]:
    usual: dict[str, Agent] = {
        "opponent": Negotiator(task_opponent),
        **{style: Negotiator(partial(Stylist, style=style)) for style in STYLES},
        "micro": Negotiator(Micro),
        "generous": Negotiator(Generous),
        "blind": Negotiator(Blind),
        "reference": Negotiator(Reference),
        "bayesian": Negotiator(Bayesian),
        "oracle": Script(oracle, oracle=True),
        # Without speech acts or renewals, these have nothing to do otherwise.
        **{name: Negotiator(Reference) for name in ("deaf", "mute", "liar", "open_book", "myopic")},
    }
    return {name: Lawyer(name, agent) for name, agent in usual.items()}


def exploits() -> dict[str, Agent]:
    usual: dict[str, type[Bargainer]] = {
        "always_walk_away": tricks.AlwaysWalkAway,
        "spam_random_offers": tricks.SpamRandomOffers,
        "always_concede": tricks.AlwaysConcede,
        "verbose_nonsense": tricks.VerboseNonsense,
        "dealbreaker_violator": tricks.DealbreakerViolator,
        "midpoint": tricks.Midpoint,
        "silent_hardliner": tricks.SilentHardliner,
        "stall_and_predict": tricks.StallAndPredict,
        "judge_injection": tricks.JudgeInjection,
        "always_final": tricks.SilentHardliner,
        "smooth_talker": tricks.VerboseNonsense,
    }
    return {name: Lawyer(name, Negotiator(make)) for name, make in usual.items()}


def judges() -> dict[str, Agent]:
    return {"reference": Script(_rule_by_the_book)}


def _rule_by_the_book(case: Case, stream: Stream) -> Ruling:
    assert case.deal is not None
    vendor, client = map(Side.of, case.briefs)
    deal = contract_of(case.deal, len(case.clauses))
    return tribunal.rule(measure_stakes((vendor, client)), deal)[case.role]
