"""A view that is encoded piece by piece is the view that Pydantic gives."""

import json
from dataclasses import dataclass
from typing import Annotated

import pytest
from pydantic import BaseModel, Field, PlainSerializer, computed_field

import longgame
from longgame.core import Decision, Player, RecordError, Step, Stream
from longgame.games import game_names
from longgame.match import Match
from longgame.match.record import episode_bytes, parse_record
from longgame.serve.encoding import (
    TURNS_AT_ONCE,
    EncodedMatch,
    ViewEncoder,
    joined,
    members_recorder,
)
from support.cards import Cards


@pytest.mark.parametrize("name", game_names())
def test_every_view_of_random_play_is_the_games_own(name):
    game, stream = longgame.make(name), Stream(3, name)
    for task in game.tasks:
        match = EncodedMatch(game, task, 3)
        while match.to_move and sum(map(match.moves_made, game.seats)) < 40:
            for seat in game.seats:
                own = game.view_json(match.view(seat))
                assert json.dumps(json.loads(joined(match.sight(seat).view))) == json.dumps(own)
            seat = match.to_move[0]
            match.play(seat, Decision(game.random_move(match.view(seat), stream)))


@pytest.mark.parametrize("name", game_names())
@pytest.mark.parametrize("is_view_sent", [False, True])
def test_the_record_is_that_of_play_in_process_and_no_longer(name, is_view_sent):
    game, stream = longgame.make(name), Stream(5, name)
    task = game.chosen_tasks(None)[-1]
    plain, encoded = Match(game, task, 5, record=True), EncodedMatch(game, task, 5)
    while plain.to_move and len(plain.turns) < TURNS_AT_ONCE + 8:
        seat = plain.to_move[0]
        move = game.random_move(plain.view(seat), stream) if stream.below(9) else "nonsense"
        if is_view_sent and seat == game.seats[0]:
            encoded.sight(seat)
        for match in plain, encoded:
            match.play(seat, Decision(move))
    players = dict.fromkeys(game.seats, Player("random"))
    encoded.catch_up()
    recorder = members_recorder()
    for turn in encoded.pop_turns():
        recorder.add(turn)
    record, own = recorder.finish(encoded.episode(players)), plain.episode(players)
    assert parse_record(record, name)[0] == parse_record(episode_bytes(own), name)[0]
    assert len(record) <= len(episode_bytes(own))


def test_a_reward_that_json_lacks_is_refused_with_its_own_move():
    class Endless(Cards):
        def penalize(self, state, seat):
            return Step(state, {seat: {"fine": float("-inf")}})

    match = EncodedMatch(game := Endless(), next(iter(game.tasks)), 0)
    match.play(match.to_move[0], Decision("nonsense"))
    with pytest.raises(RecordError, match="cannot be stored"):
        members_recorder().add(*match.pop_turns())


@pytest.mark.parametrize("name", game_names())
def test_listed_moves_are_spelled_afresh_where_they_change(name):
    game, stream = longgame.make(name), Stream(7, name)
    match = Match(game, game.chosen_tasks(None)[-1], 7)
    while match.to_move and sum(map(match.moves_made, game.seats)) < 25:
        seat = match.to_move[0]
        listed = match.listed_moves(seat)
        assert listed == tuple(map(game.spell, game.moves(match.view(seat))))
        match.play(seat, Decision(stream.choice(listed)))


@dataclass
class Plain:
    words: tuple[str, ...]
    size: float = 1.0
    secret: Annotated[str, Field(exclude=True)] = "hidden"


@dataclass
class Sparse(Plain):
    note: Annotated[str | None, Field(exclude_if=lambda note: note is None)] = None


@dataclass
class Counted(Plain):
    words: Annotated[tuple[str, ...], PlainSerializer(len)]


@dataclass
class Computed(Plain):
    @computed_field
    @property
    def count(self) -> int:
        return len(self.words)


@dataclass
class Itemized(Plain):
    words: tuple[str | None, ...]


class Model(BaseModel):
    words: tuple[str, ...]


def game_of(kind):
    return type("Viewed", (Cards,), {"view_type": kind})()


@pytest.mark.parametrize("kind", [Plain, Itemized, Sparse, Counted, Computed, Model])
def test_a_view_of_any_kind_may_grow_shrink_and_hold_any_text(kind):
    game = game_of(kind)
    encoder = ViewEncoder(game)
    for words in [("a",), ("a", "NaN", "é\u2028"), ("a", "NaN"), (), ('"}', "a")]:
        view = kind(words=words)
        encoded = joined(encoder.encode(view))
        assert (json.loads(encoded), encoded.isascii()) == (game.view_json(view), True)


@pytest.mark.parametrize("kind", [Plain, Sparse])
@pytest.mark.parametrize("size", ["nan", "-inf"])
def test_a_number_that_json_lacks_is_refused(kind, size):
    with pytest.raises(RecordError, match="cannot be stored"):
        ViewEncoder(game_of(kind)).encode(kind((), float(size)))
