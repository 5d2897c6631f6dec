"""A view that is encoded piece by piece is the view that Pydantic gives."""

import json
from dataclasses import dataclass
from typing import Annotated

import pytest
from pydantic import BaseModel, Field, PlainSerializer, computed_field

import longgame
from longgame.core import Decision, RecordError, Stream
from longgame.games import game_names
from longgame.serve.encoding import EncodedMatch, ViewEncoder, joined
from support.cards import Cards


@pytest.mark.parametrize("name", game_names())
def test_every_view_of_random_play_is_the_games_own(name):
    game, stream = longgame.make(name), Stream(3, name)
    for task in game.tasks:
        match = EncodedMatch(game, task, 3)
        while match.to_move and len(match.turns) < 40:
            for seat in game.seats:
                own = game.view_json(match.view(seat))
                assert json.dumps(json.loads(joined(match.sight(seat).view))) == json.dumps(own)
            seat = match.to_move[0]
            match.play(seat, Decision(game.random_move(match.view(seat), stream)))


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


class Model(BaseModel):
    words: tuple[str, ...]


def game_of(kind):
    return type("Viewed", (Cards,), {"view_type": kind})()


@pytest.mark.parametrize("kind", [Plain, Sparse, Counted, Computed, Model])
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
