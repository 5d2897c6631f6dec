"""Verdicts on how a game runs: the conformance suite under the audit's ids, and two more checks."""

from collections.abc import Sequence

from longgame.audit.games.case import Case, WatchedMatch
from longgame.audit.games.paired_eval import REFERENCE
from longgame.audit.results import Check, verdict
from longgame.conformance import check_game
from longgame.core import AnyGame, Player, Sitting, training_seeds
from longgame.match import play_matches

SEED_CONTROL, ISOLATION = "runtime.seed_control", "runtime.episode_isolation"
CONFORMANCE = "longgame.conformance"
SEEDS, SEEDS_FOR_VARIETY = 4, 30

SUITE = {
    "runtime.episode_determinism": (
        ("determinism", "replay", "batched_door"),
        "Episodes replay exactly, in another process too.",
        "Draw every random number from a Stream of the seed, and never depend on a set's order.",
    ),
    "semantic.no_solution_leakage": (
        ("secrets",),
        "Drawing the secrets afresh changes no view, error or early reward.",
        "Build views, errors and early rewards only from what the seat has found out.",
    ),
    "longgame.reward_after_done": (
        ("ending",),
        "No seat can move, or be paid, after the end.",
        "Have to_move return no seat once there is an outcome.",
    ),
    "longgame.stopping_never_pays": (
        ("stopping",),
        "After every move, the rewards so far sum to no more than giving up would return.",
        "Pay a step only what the worst ending would let stand, and charge at once what the end "
        "may charge. Implement Game.give_up if giving up should cost less than illegal moves.",
    ),
    CONFORMANCE: (
        ("playable", "branching", "legal_moves", "spellings", "illegal_moves"),
        "States can be branched from, listed moves are legal, and nonsense is explained.",
        "Run longgame.conformance.check_game in your tests, and mend what it names.",
    ),
}
RUNTIME_IDS = (*SUITE, SEED_CONTROL, ISOLATION)


def runtime_checks(game: AnyGame, tasks: Sequence[str], bank: int) -> list[Check]:
    suite = {check.id: check for check in check_game(game, tasks=tasks, seeds=2)}
    if suite["playable"].status == "fail":
        return [Check(CONFORMANCE, "fail", [suite["playable"].evidence], {}, SUITE[CONFORMANCE][2])]
    checks = []
    for check_id, (names, held, remedy) in SUITE.items():
        parts = [suite[name] for name in names]
        faults = [f"{part.id}: {part.evidence}" for part in parts if part.status == "fail"]
        if not faults and parts[0].status == "skip":
            checks.append(Check(check_id, "skip", [parts[0].evidence]))
        else:
            checks.append(verdict(check_id, faults, f"{held} {parts[0].evidence}", {}, remedy))
    return checks + _seeds_and_isolation([Case(game, task, game.seats[0]) for task in tasks], bank)


def _seeds_and_isolation(cases: Sequence[Case], bank: int) -> list[Check]:
    seeds, unseeded, mixed = training_seeds(bank, SEEDS_FOR_VARIETY), [], []
    same: dict[str, bytes] = {}
    crossed: dict[str, bytes] = {}
    for case in cases:
        alone = [_played(case, [seed])[0] for seed in seeds[:SEEDS]]
        again, first = _played(case, seeds[:1])[0], _story(alone[0])
        if _story(again) != first:
            unseeded.append(f"{case.task}: the seed {seeds[0]} gave two different episodes.")
            same |= _files(case, {"seed-once": alone[0], "seed-again": again})
        elif all(_story(_played(case, [seed])[0]) == first for seed in seeds[1:]):
            unseeded.append(f"{case.task}: {len(seeds)} seeds all gave the same episode.")
            same |= _files(case, {"one-seed": alone[0], "another-seed": alone[1]})
        for one, other in zip(alone, _played(case, seeds[:SEEDS]), strict=True):
            if _story(one) != _story(other):
                mixed.append(f"{case.task}, seed {one.seed}: it differs when played beside others.")
                crossed |= _files(case, {"alone": one, "beside-others": other})
                break
    each = f"on {SEEDS} seeds of each task"
    return [
        verdict(
            SEED_CONTROL,
            unseeded,
            f"A seed fixes its episode, and other seeds give others, {each}.",
            {},
            "Deal each episode from its seed alone, or a policy can learn the one answer by heart.",
            same,
        ),
        verdict(
            ISOLATION,
            mixed,
            f"Episodes played side by side equal those played alone, {each}.",
            {},
            "Keep all that changes in the state, and nothing on the game or in a module.",
            crossed,
        ),
    ]


def _played(case: Case, seeds: Sequence[int]) -> list[WatchedMatch]:
    """The agents get the same dice whatever the seed, so that only the game can vary."""
    matches = [case.match(seed, record=True) for seed in seeds]
    for match in matches:
        match.sittings = {seat: Sitting.of(case.task, 0, seat) for seat in case.game.seats}
    play_matches(matches, {**case.make_opponents(), case.seat: case.maker(REFERENCE)()})
    return matches


def _files(case: Case, matches: dict[str, WatchedMatch]) -> dict[str, bytes]:
    files = (case.file(label, match, Player(REFERENCE)) for label, match in matches.items())
    return {name: content for file in files for name, content in file.items()}


def _story(match: WatchedMatch) -> object:
    episode = match.episode({})
    return episode.turns, episode.outcome
