import json
from datetime import UTC, datetime, timedelta, timezone

import pytest
from sqlalchemy import select

from longgame.board.errors import TokenError
from longgame.board.terms import read_time
from longgame.store.tables import entrants

OPEN = "open", "new", "--title=New", "--closes=1d"


@pytest.mark.parametrize(
    "given",
    [
        "2030-08-29T18:00Z",
        " 2030-08-29 20:00:00+02:00 ",
        "2030-08-29t18:00z",
        "1d",
        "24H",
        "1440m",
        datetime(2030, 8, 30, 3, tzinfo=timezone(timedelta(hours=9))),
    ],
)
def test_a_time_can_be_typed_in_several_ways(given):
    start = datetime(2030, 8, 28, 18, tzinfo=UTC)
    assert read_time(given, start) == start + timedelta(days=1)


def test_a_wrong_call_is_explained_and_changes_nothing(board, cup):
    for arguments, words in [
        ((*OPEN, "--closes=2999-08-29T18:00"), "with its zone"),
        ((*OPEN, "--closes=2020-01-01T00:00Z", "--opens=2019-01-01T00:00Z"), "in the future"),
        ((*OPEN, "--opens=9999-12-31T23:00Z"), "A time is"),
        ((*OPEN, "--closes=0s"), "after the opening"),
        ((*OPEN, "--banks=1,2"), "3 public banks, not 2"),
        ((*OPEN, "--banks=1,1,2"), "share worlds"),
        ((*OPEN, "--banks=1,2,x"), "A seed is"),
        ((*OPEN, "--worlds=0"), "from 1 to 100,000"),
        ((*OPEN, "--title= "), "A title is 1 to 200"),
        ((*OPEN, "--prize=\x1b[2J"), "printable"),
        (("open", "Spring Cup", *OPEN[2:]), "such as spring-cup"),
        (("open", "cup", *OPEN[2:]), "already"),
        (("issue", "cop", "Bo"), "Did you mean 'cup'?"),
        (("issue", "cup", "Bo", " ADA "), "'Ada' has a token already"),
        (("issue", "cup", "Zoë", "Zoe\u0308"), "has a token already"),
        (("issue", "cup", "A\u200bda"), "printable"),
        (("issue", "cup", "x" * 65), "1 to 64"),
        (("revoke", "cup", "Grase"), "Grace"),
        (("work", "--seconds=0"), "seconds: Input should be greater"),
    ]:
        assert words in board(*arguments, status=2).stderr
    (listed,) = json.loads(board("list", "--json").stdout)["competitions"]
    assert listed["title"] == "The Cup"
    assert [each.name for each in cup.organiser.entrants("cup")] == ["Ada", "Grace"]


def test_a_token_is_kept_hashed_and_a_new_one_keeps_the_entries(board, cup):
    sent = cup.send(b"one")
    with cup.engine.connect() as connection:
        assert cup.tokens["Ada"] not in repr(connection.execute(select(entrants)).all())
    board("revoke", "cup", "ada")
    assert board("entrants", "cup").stdout.split()[-6:] == ["Ada", "yes", "1", "Grace", "no", "0"]
    token, name = board("issue", "cup", "ADA").stdout.split()
    with pytest.raises(TokenError):
        cup.sender().submissions()
    cup.tokens[name] = token
    assert cup.sender().submissions() == [sent]
    closed = board("close", "cup", "--early", "--no-wait").stdout
    assert "being scored" in closed
    assert "Closed early  it was due to close at" in closed
    assert board("queue", "cup").stdout.split()[-4:] == [sent.id, "Ada", "public", "0"]
