import json
from dataclasses import replace
from itertools import count

import pytest

import longgame
from longgame.agents import make_agent
from longgame.core import Agent, Decision, RecordError, UsageError
from longgame.evaluate import play, review_episode, review_folder
from longgame.match import Match, write_episode
from support import command
from support.broken import CannotResample
from support.cards import Cards
from support.strangers import Picky


class Blunderer(Agent):
    """`reference`, but for the moves that `blunder(number, view)` gives."""

    def __init__(self, game, blunder):
        self.reference, self.blunder, self.numbers = (
            make_agent("reference", game),
            blunder,
            count(1),
        )

    def decide(self, requests):
        move = self.blunder(next(self.numbers), requests[0].view)
        return self.reference.decide(requests) if move is None else [Decision(move)]


def at(wanted, move):
    return lambda number, view: move if number == wanted else None


def costliest(found):
    return max(found.moves, key=lambda each: each.loss.mean)


@pytest.mark.parametrize(
    ("name", "options", "task", "move", "kind", "rollouts"),
    [
        ("heist", {}, "level_3", "extract docklands hello", "extract", 300),
        ("negotiation", {}, "simple_saas", "walk away", "walk", 300),
        ("ad-fraud", {"solo": True}, "sophisticated", "pass", "pass", 100),
        ("loot-survivor", {}, "dungeon", "give up", "gave_up", 3000),
    ],
)
def test_a_planted_blunder_is_the_costliest_move(name, options, task, move, kind, rollouts):
    game = longgame.make(name, **options)
    episode = play(game, Blunderer(game, at(3, move)), task=task, seed=5)
    found = review_episode(episode, rollouts=rollouts)
    worst = costliest(found)
    assert (worst, worst.kind) == (found.moves[2], kind)
    assert episode.turns[worst.turn - 1].move == worst.move
    assert 0 < worst.loss.low < worst.loss.mean < worst.loss.high
    assert [each for each in found.moves if each.better] == [worst]
    game.read(worst.better)


def test_a_move_is_judged_on_what_its_player_could_know():
    game = Cards()

    def guessing(*cards):
        return lambda view, stream: str(cards[len(view.guesses) // 2])

    for seed in range(3):
        secret = game.start("short", seed).cards[1]
        misses = [card for card in range(5) if card != secret]
        unlucky = review_episode(
            play(game, guessing(*misses), seed=seed), game=game, rollouts=10**4
        )
        assert (unlucky.objective, unlucky.moves[-1].better) == (0, None)
        lucky = play(game, guessing(secret, misses[0], secret), seed=seed)
        found = review_episode(lucky, game=game, rollouts=10**4)
        assert (found.objective, bool(found.moves[-1].better)) == (1, True)
        assert found.moves[-1].loss.mean == pytest.approx(1 / 5, abs=0.07)


def test_the_search_finds_what_reference_would_miss():
    game = Cards()
    episode = play(game, lambda view, stream: "421"[len(view.guesses) // 2], seed=0)
    repeating = play(game, lambda view, stream: "422"[len(view.guesses) // 2], seed=0)
    assert review_episode(episode, game=game, rollouts=10**4).moves[-1].better is None
    assert review_episode(repeating, game=game, rollouts=10**4).moves[-1].better in {"0", "1", "3"}


def test_a_review_that_the_clock_ended_comes_again_by_its_rollouts(heist):
    episode = play(heist, "heuristic", task="level_3", seed=3)
    found = review_episode(episode, seconds=70, clock=count().__next__)
    assert not found.is_complete
    assert any(each.rollouts == 0 < each.loss.high for each in found.moves)
    assert review_episode(episode, rollouts=found.rollouts) == found


def test_a_scripts_move_is_not_reviewed_as_the_agents(heist):
    episode = play(heist, "guarded:random", task="level_1", seed=1)
    own = [n for n, turn in enumerate(episode.turns, 1) if not (turn.trace and turn.trace.override)]
    assert 0 < len(own) < len(episode.turns)
    assert [each.turn for each in review_episode(episode, rollouts=1).moves] == own


def test_the_seat_is_that_of_the_stranger_whose_code_is_never_run(negotiation):
    episode = play(negotiation, {"client": "linear"}, seed=1)
    agents = episode.agents | {"client": replace(episode.agents["client"], spec="py:os:abort")}
    episode = replace(episode, agents=agents)
    assert review_episode(episode, rollouts=1).seat == "client"
    assert review_episode(episode, seat="vendor", rollouts=1).moves


def test_a_redrawn_brief_fits_the_offers_that_were_made(negotiation):
    near = {"redraw": 0, "resample": 0}
    for seed in range(6):
        match = Match(negotiation, "data_processing", seed, record=True)
        for turn in play(negotiation, task="data_processing", seed=seed).turns[:-1]:
            match.repeat(turn)
        draws = {
            "redraw": [state for state, _ in negotiation.redraw(match.state, "vendor", range(10))],
            "resample": [negotiation.resample(match.state, "vendor", n) for n in range(10)],
        }
        truth = match.state.table.stakes.sides[1].percents
        for name, states in draws.items():
            for state in states:
                assert negotiation.view(state, "vendor") == match.view("vendor")
                pairs = zip(state.table.stakes.sides[1].percents, truth, strict=True)
                near[name] += sum(abs(one - other) for one, other in pairs)
    assert near["redraw"] < 0.8 * near["resample"]


def test_what_cannot_be_branched_still_has_its_ending_and_errors():
    episode = play(Picky, lambda view, stream: "nonsense")
    outside = review_episode(episode)
    assert (outside.moves, outside.ending) == ([], episode.outcome.reason)
    assert sum(outside.errors.values()) == len(episode.turns) > 0
    assert "cannot be branched" in outside.unreviewed
    game = CannotResample()
    assert "resample" in review_episode(play(game), game=game).unreviewed


def test_a_forged_record_and_a_bad_budget_are_refused(heist):
    episode = play(heist, task="level_1")
    with pytest.raises(RecordError, match="does not follow the rules"):
        review_episode(replace(episode, seed=1))
    for budget in {"seconds": 0}, {"seconds": float("nan")}, {"rollouts": 0}, {"seat": "nobody"}:
        with pytest.raises(UsageError):
            review_episode(episode, **budget)


@pytest.fixture
def folder(heist, tmp_path):
    (tmp_path / "deep").mkdir()
    blunders = {"won": at(1, "hello"), "rash": at(2, "extract docklands x"), "rule": at(1, "run X")}
    for name, blunder in blunders.items():
        episode = play(heist, Blunderer(heist, blunder), task="level_1", seed=2)
        write_episode(episode, tmp_path / "deep" / f"{name}.jsonl")
    (tmp_path / "training_summary.jsonl").write_text('{"step": 1}\n')
    return tmp_path


def test_a_folder_has_its_endings_errors_kinds_and_worst_episodes(folder):
    result = review_folder(folder, rollouts=200)
    [agent], [skipped] = result.agents, result.skipped
    assert agent.endings == {"extracted": 2, "extraction_failed": 1}
    assert agent.errors == {"unreadable": 1, "cut_off": 0, "against_rules": 1}
    assert [(kind.kind, kind.mistakes, kind.loss) for kind in agent.kinds] == [("extract", 1, 1)]
    assert agent.worst[0].file.endswith("rash.jsonl")
    assert (agent.worst[0].costliest.turn, agent.reviewed) == (2, 3)
    assert "training_summary.jsonl" in skipped


@pytest.mark.slow
def test_the_command_reviews_a_file_and_a_folder(folder):
    file = folder / "deep" / "rash.jsonl"
    moves = json.loads(command.longgame("review", file, "--json").stdout)["moves"]
    assert [(each["turn"], bool(each["better"])) for each in moves] == [(1, False), (2, True)]
    assert (moves[1]["move"], moves[1]["loss"]["mean"]) == ("extract docklands x", 1)
    assert "costliest was at turn 2" in command.longgame("review", file).stdout
    assert "turn 2: extract" in command.longgame("review", folder, "--rollouts", 100).stdout
    (folder / "empty").mkdir()
    refused = command.longgame("review", folder / "empty")
    assert (refused.returncode, "holds no episode" in refused.stderr) == (1, True)
