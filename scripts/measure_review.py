"""Plant one blunder in a game of `reference`, and see whether a review names it as the costliest.

python scripts/measure_review.py [--training] [--trials 30] [--seconds 12] [TASK...]
python scripts/measure_review.py --untouched   # one whole game of `reference` on each usual task

A blunder is a random legal move whose loss, by long plain rollouts, is over a share of what
`reference` gains over the floor. Budgets are in CPU time, so that a busy machine changes nothing.
"""

import argparse
from itertools import count
from time import process_time
from typing import Any

import numpy as np

import longgame
from longgame.agents import fill_seats, make_agents
from longgame.core import AnyGame, Decision, Episode, Player, Stream, held_out_seeds, training_seeds
from longgame.evaluate import review
from longgame.evaluate.luck import play_scripts
from longgame.games.loot_survivor.batch import Batch, load_worlds
from longgame.games.loot_survivor.engine.world import WORLD
from longgame.games.loot_survivor.players import Reference, play_to_the_end
from longgame.match import Match, play_matches

# The game, its options, the least share, and the rollouts that measure a blunder.
CASES: dict[str, tuple[str, dict[str, bool], float, int]] = {
    "level_3": ("heist", {}, 0.1, 200),
    "data_processing": ("negotiation", {}, 0.1, 200),
    "sophisticated": ("ad-fraud", {"solo": True}, 0.1, 100),
    "dungeon": ("loot-survivor", {}, 0.2, 2000),
}
FIRST_LOOK = 1 / 16
"""The share of the rollouts after which a harmless move is dropped."""


def mean_after(game: AnyGame, task: str, state: Any, move: Any, seeds: list[int]) -> float:
    """To the episode's end, with none of the review's own code, and no learned value."""
    seat = game.seats[0]
    if game.name == "loot-survivor":
        batch, rows = Batch(seeds), np.arange(len(seeds))
        load_worlds(batch, rows, np.frombuffer(state.record * len(seeds), WORLD))
        batch.reseed(rows, seeds)
        batch.step(np.full(len(seeds), move.index))
        play_to_the_end(batch, Reference(), np.zeros(len(seeds), np.uint64))
        return float(batch.xp.mean())
    matches = [Match(game, task, seed, state=game.resample(state, seat, seed)) for seed in seeds]
    for match in matches:
        match.play(seat, Decision(move))
    play_matches(matches, make_agents(game, fill_seats(game, {seat: "reference"})))
    scores = [game.expected(each.state, seat) or each.tally(seat).objective for each in matches]
    return float(np.mean(scores))


def planted(
    game: AnyGame, task: str, seed: int, least: float, size: int
) -> tuple[Episode, int, float] | None:
    """An episode, its blunder's turn and its loss, or None if the drawn move is no blunder."""
    seat, stream = game.seats[0], Stream(seed, "blunder")
    specs = fill_seats(game, {seat: "reference"})
    at = stream.below(max(1, play_scripts(game, task, seat, specs, [seed])[0].moves))
    agents, match = make_agents(game, specs), Match(game, task, seed, record=True)
    while match.to_move and (seat not in match.to_move or match.moves_made(seat) < at):
        mover = match.to_move[0]
        match.play(mover, agents[mover].decide([match.request(mover)])[0])
    if not match.to_move:
        return None
    own = agents[seat].decide([match.request(seat)])[0].move
    move = stream.choice(game.moves(match.view(seat)))
    for bank, rollouts, share in (0, int(size * FIRST_LOOK), 0.5), (1, size, 1):
        seeds = training_seeds(seed + bank, rollouts)
        usual, other = (mean_after(game, task, match.state, m, seeds) for m in (own, move))
        if usual - other <= share * least:
            return None
    match.play(seat, Decision(move))
    turn = len(match.turns)
    play_matches([match], agents)
    return match.episode({at: Player(spec) for at, spec in specs.items()}), turn, usual - other


def gain_over_floor(game: AnyGame, task: str) -> float:
    seat, seeds = game.seats[0], training_seeds(0, 2000 if task == "dungeon" else 200)

    def mean(spec: str) -> float:
        tallies = play_scripts(game, task, seat, fill_seats(game, {seat: spec}), seeds)
        return float(np.mean([each.objective for each in tallies]))

    return mean("reference") - max(map(mean, game.constant_policies(seat)), default=0.0)


def review_untouched(seed: int, seconds: float) -> None:
    for name, *_ in CASES.values():
        game, alarms, moves, costs = longgame.make(name), 0, 0, list[float]()
        for task in game.chosen_tasks(None):
            episode = longgame.play(game, "reference", task=task, seed=seed + len(costs))
            started = process_time()
            found = review.review_episode(
                episode, seat=game.seats[0], seconds=seconds, clock=process_time
            ).moves
            costs.append(process_time() - started)
            alarms, moves = alarms + sum(bool(each.better) for each in found), moves + len(found)
        print(f"{name}: {alarms}/{moves} called mistakes; {max(costs):.1f} CPU seconds at most")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=[*CASES])
    parser.add_argument("--training", action="store_true", help="use training seeds, for tuning")
    parser.add_argument("--trials", type=int, default=30)
    parser.add_argument("--seconds", type=float, default=review.SECONDS)
    parser.add_argument("--untouched", action="store_true", help="plant nothing")
    given = parser.parse_args()
    draw = training_seeds if given.training else held_out_seeds
    if given.untouched:
        review_untouched(draw(2499, 1)[0], given.seconds)
        return
    for task in given.tasks:
        name, options, share, size = CASES[task]
        game = longgame.make(name, **options)
        least = share * gain_over_floor(game, task)
        trials = (planted(game, task, draw(bank, 1)[0], least, size) for bank in count(3500))
        named = flagged = alarms = moves = 0
        costs = []
        for _ in range(given.trials):
            (episode, turn, loss), started = next(filter(None, trials)), process_time()
            found = review.review_episode(episode, seconds=given.seconds, clock=process_time).moves
            costs.append(process_time() - started)
            top = max(found, key=lambda each: each.loss.mean)
            [own] = [each for each in found if each.turn == turn]
            named, flagged = named + (top is own), flagged + bool(own.better)
            alarms += sum(bool(each.better) for each in found if each is not own)
            moves += len(found) - 1
            print(f"  {own.move}, which loses {loss:.3f}: {own.loss}", flush=True)
            if top is not own:
                print(f"    missed, for {top}")
        print(
            f"{task}: blunders over {least:.3f} named {named}/{given.trials}, called clear "
            f"{flagged}; reference's own moves called mistakes {alarms}/{moves}; CPU seconds "
            f"{np.mean(costs):.1f} on average, {max(costs):.1f} at most",
            flush=True,
        )


if __name__ == "__main__":
    main()
