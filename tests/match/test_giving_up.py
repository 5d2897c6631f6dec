"""Giving up: one way for every game, settled at once, and recorded as what it is."""

from dataclasses import replace

import pytest

import longgame
from longgame.agents import make_agent
from longgame.core import Decision, GiveUp, Player, UsageError
from longgame.evaluate import ladder, play, replay
from longgame.match import Match, SeatEnv, play_matches, write_episode
from longgame.match.verify import find_mismatch
from support.broken import ChargesForTheTurnsLeft
from support.cards import Cards

GAMES = {
    "heist": {},
    "negotiation": {"judges": "binding"},
    "ad-fraud": {},
    "loot-survivor": {},
}
SEATS = [
    (name, seat) for name, options in GAMES.items() for seat in longgame.make(name, **options).seats
]


def quitter(view, stream):
    return "give up"


@pytest.mark.parametrize(("name", "seat"), SEATS)
def test_giving_up_settles_any_seat_at_once(name, seat):
    game = longgame.make(name, **GAMES[name])
    env, task = SeatEnv(game, seat), next(iter(game.tasks))
    # A judge has a turn only where there is a deal.
    next(seed for seed in range(20) if not env.reset(task, seed).done)
    last = env.give_up()
    assert (last.outcome.reason, last.truncated, last.error) == ("gave_up", False, None)
    assert last.moves == ()
    assert f"The {seat} gave up." in last.prompt
    with pytest.raises(UsageError, match="has ended"):
        env.give_up()


@pytest.mark.parametrize(("name", "seat"), SEATS)
@pytest.mark.parametrize("idle", [False, True])
def test_it_is_one_turn_of_the_record_in_turn_or_not_and_replays(name, seat, idle, tmp_path):
    game = longgame.make(name, **GAMES[name])
    match = Match(game, next(iter(game.tasks)), 3, record=True)
    match.give_up(seat, idle=idle)
    others = {each: make_agent("reference", game, each) for each in game.seats if each != seat}
    play_matches([match], others)
    episode, how = match.episode(dict.fromkeys(game.seats, Player("x"))), ["gave_up", "forfeited"]
    [turn] = [turn for turn in episode.turns if turn.seat == seat]
    assert (turn.move, turn.gave_up, turn.error) == ("give up", how[idle], None)
    assert episode.outcome.reason == how[idle]
    tally = match.tally(seat)
    assert (tally.moves, tally.illegal, tally.gave_up, tally.truncated) == (1, 0, True, False)
    write_episode(episode, tmp_path / "e.jsonl")
    again = replay(tmp_path / "e.jsonl")
    assert again.verified
    assert again.episode == episode
    disguised = replace(episode, outcome=replace(episode.outcome, reason="deal"))
    assert "end reason" in find_mismatch(game, disguised).reason


@pytest.mark.parametrize(
    "move", ["give up", " Give up! ", "give_up", '{"action_type": "give_up"}', GiveUp()]
)
def test_it_has_one_spelling_for_all_games(move):
    for name in GAMES:
        game = longgame.make(name)
        env = SeatEnv(game)
        env.reset(next(iter(game.tasks)), 1)
        assert env.step(move).outcome.reason == "gave_up"


def test_words_said_to_the_other_side_are_no_giving_up(negotiation):
    env = SeatEnv(negotiation)
    env.reset("simple_saas", 1)
    assert not env.step("ask price; say give up").done


def test_a_game_that_has_its_own_use_for_the_words_keeps_them():
    class Folding(Cards):
        def parse(self, text):
            return super().parse("0" if text == "give up" else text)

    env = SeatEnv(Folding())
    env.reset("short", 1)
    assert env.step("give up").view.guesses[0] == 0
    assert env.give_up().outcome.reason == "gave_up"


def test_a_game_with_no_rule_for_it_charges_the_turns_as_illegal_moves():
    left, babbled = SeatEnv(ChargesForTheTurnsLeft()), SeatEnv(Cards())
    left.reset("short", 1), babbled.reset("short", 1)
    last = left.give_up()
    assert last.reward == sum(babbled.step("qzx").reward for _ in range(3))
    assert last.outcome.reason == "gave_up"


def test_a_seat_gives_up_once():
    match = Match(longgame.make("ad-fraud"), "triage", 1)
    match.play("fraudster", Decision("give up"))
    with pytest.raises(UsageError, match="already given up"):
        match.give_up("fraudster")


def test_a_ladder_counts_it_apart_and_guardrails_do_not_play_on(heist):
    spec = f"py:{__name__}:quitter"
    rows = ladder(heist, [spec, f"guarded:{spec}", "reference"], tasks=["level_1"], episodes=4).rows
    assert [row.give_up_rate for row in rows] == [1, 1, 0]
    assert {(row.illegal_rate, row.override_rate, row.truncation_rate) for row in rows} == {
        (0,) * 3
    }


def test_a_person_can_give_up_at_the_terminal(heist, monkeypatch, tmp_path):
    (tmp_path / "typed").write_text("noop\ngive up\n")
    with (tmp_path / "typed").open() as typed:
        monkeypatch.setattr("sys.stdin", typed)
        episode = play(heist, "human", task="level_1")
    assert [turn.move for turn in episode.turns] == ["noop", "give up"]
    assert episode.outcome.reason == "gave_up"
