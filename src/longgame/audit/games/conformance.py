"""The conformance suite under the audit's ids, and what else a game promises of its seeds."""

from collections.abc import Sequence

from longgame.audit.catalogue import CONFORMANCE, SEED
from longgame.audit.games.case import Case, WatchedMatch
from longgame.audit.paired_eval import REFERENCE
from longgame.audit.results import Finding, passed, skipped
from longgame.conformance import check_game
from longgame.core import AnyGame, Player, Sitting, training_seeds
from longgame.match import play_matches

SEEDS_FOR_VARIETY = 30

SUITE = {
    "runtime.episode_determinism": (
        ("determinism", "replay", "batched_door"),
        "Episodes replay exactly, in another process too.",
    ),
    "semantic.no_solution_leakage": (
        ("secrets",),
        "Drawing the secrets afresh changes no view, error or early reward.",
    ),
    "longgame.reward_after_done": (("ending",), "No seat can move, or be paid, after the end."),
    "longgame.stopping_never_pays": (
        ("stopping",),
        "After every move, the rewards so far sum to no more than giving up would return.",
    ),
    CONFORMANCE: (
        ("playable", "branching", "legal_moves", "spellings", "illegal_moves"),
        "States can be branched from, listed moves are legal, and nonsense is explained.",
    ),
}


def check_suite(game: AnyGame, tasks: Sequence[str], bank: int, found: dict[str, Finding]) -> None:
    suite = {check.id: check for check in check_game(game, tasks=tasks, seeds=2)}
    if suite["playable"].status == "fail":
        found |= dict.fromkeys(SUITE, skipped("The game cannot be played to its end."))
        found[CONFORMANCE] = Finding("fail", [suite["playable"].evidence])
        return
    for check_id, (names, held) in SUITE.items():
        parts = [suite[name] for name in names]
        if faults := [f"{part.id}: {part.evidence}" for part in parts if part.status == "fail"]:
            found[check_id] = Finding("fail", faults)
        elif parts[0].status == "skip":
            found[check_id] = skipped(parts[0].evidence)
        else:
            found[check_id] = passed(f"{held} {parts[0].evidence}")
    for task in tasks:
        case, seeds = Case(game, task, game.seats[0]), training_seeds(bank, SEEDS_FOR_VARIETY)
        one = (first := _played(case, seeds[0])).episode({})
        others = (_played(case, seed).episode({}) for seed in seeds[1:])
        if all((each.turns, each.outcome) == (one.turns, one.outcome) for each in others):
            line = f"{task}: {len(seeds)} seeds all gave the same episode."
            found[SEED] = Finding("fail", [line], {}, case.file("same", first, Player(REFERENCE)))


def _played(case: Case, seed: int) -> WatchedMatch:
    """The agents get the same dice whatever the seed, so that only the game can vary."""
    match = case.match(seed, record=True)
    match.sittings = {seat: Sitting.of(case.task, 0, seat) for seat in case.game.seats}
    play_matches([match], {**case.make_opponents(), case.seat: case.maker(REFERENCE)()})
    return match
