import codecs
import json
import re
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from longgame.board import BoardError
from longgame.board.client import Client
from longgame.board.models import Board
from longgame.board.saved import load_board
from longgame.board.verifying import verify
from support.board import brawler, scored
from support.command import TESTS

SAVED = TESTS / "formats" / "board-v1.json"
SEEDS = "5000,1020591045,10227105712410311627"
SALT = "8531a9021f7cc0f519cffa7b47d2f3304db9f967ef5b45a965f4ca0da998a262"
COMMITMENT = "02951b50635236518f1c9b61a6af9138a3fc0b4f92d3c6dcba9ac4c9090e3b5a"


@pytest.mark.parametrize(
    ("seeds", "salt", "status"),
    [
        (SEEDS, SALT, 0),
        (SEEDS.replace(",", ", "), SALT, 0),
        (SEEDS, SALT[:-1] + "3", 1),
        (SEEDS, SALT.upper(), 1),
        (SEEDS[:-1] + "8", SALT, 1),
        (",".join(SEEDS.split(",")[::-1]), SALT, 1),
    ],
)
def test_the_2026_commitment_holds_for_its_own_seeds_and_salt_alone(board, seeds, salt, status):
    flags = f"--seeds={seeds}", f"--salt={salt}", f"--commitment={COMMITMENT}"
    assert board("verify", *flags, status=status).stdout.startswith(["PASS", "FAIL"][status])


def test_the_manuals_check_of_2026_passes(board):
    page = (TESTS.parent / "docs" / "entering-a-competition.md").read_text().replace("\\\n", "")
    assert COMMITMENT in board(*shlex.split(re.search("verify --seeds.*", page)[0])).stdout


@pytest.mark.parametrize(
    ("tamper", "failed"),
    [
        (lambda board: None, []),
        (lambda board: board["competition"]["reveal"].update(salt=SALT), ["commitment"]),
        (lambda board: board["competition"].update(reveal=None), ["commitment"]),
        (lambda board: board["banks"].reverse(), ["commitment"]),
        (lambda board: board["rows"].pop(0), ["ranking"]),
        (lambda board: board["rows"][0].update(mean_xp=400), ["ranking"]),
        (lambda board: board["rows"][0].update(per_seed={}), ["ranking"]),
        (lambda board: board["rows"][0].update(submitted_at="2999-01-01T00:00Z"), ["ranking"]),
    ],
)
def test_a_saved_board_verifies_unless_it_is_tampered_with(tamper, failed):
    fields = json.loads(SAVED.read_text())
    tamper(fields)
    checks = verify(Board.model_validate(fields))
    assert [check.id for check in checks if check.status != "pass"] == failed


def test_a_commitment_that_was_swapped_with_its_seeds_fails_against_the_noted_one(board):
    assert (
        "another commitment" in board("verify", SAVED, "--commitment", COMMITMENT, status=1).stdout
    )
    board("verify", SAVED, "--commitment", load_board(SAVED).competition.commitment.upper())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_board_reads_the_same_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "b.json").write_bytes(
        codecs.encode(SAVED.read_text().replace("\n", "\r\n"), encoding)
    )
    assert load_board(tmp_path / "b.json") == load_board(SAVED)


def test_a_wrong_call_or_file_is_explained(board):
    files = {"newer": '{"version": 2}', "list": "[]", "deep": "[" * 10**5, "sheet": "rank,entrant"}
    for name, text in files.items():
        Path(f"{name}.json").write_text(text)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        nobody = f"--server=http://127.0.0.1:{deaf.getsockname()[1]}"
        for arguments, status, words in [
            (("verify", "newer.json"), 1, "from a newer Longgame"),
            (("verify", "list.json"), 1, "is not a board"),
            (("verify", "deep.json"), 1, "is not a board's JSON"),
            (("verify", "sheet.json"), 1, "is not a board's JSON"),
            (("verify", "gone.json"), 1, "Cannot read"),
            (("verify", "--seeds=1,2,3"), 2, "--salt and --commitment"),
            (("verify", SAVED, "--rank=0", nobody), 2, "no rank 0"),
            (("verify", SAVED, "--commitment=abc"), 2, "64 hexadecimal"),
            (("verify", SAVED, "--tolerance=nan"), 2, "0 or more"),
            (("show", "cup", nobody), 1, "No answer from"),
            (("show", "cup", "--server=localhost:8000"), 2, "such as http://"),
            (("status", "cup", nobody), 2, "LONGGAME_ENTRANT_TOKEN"),
            (("status", "cup", "--token=a b", nobody), 2, "no spaces"),
            (("status", "cup", "../x", "--token=t", nobody), 2, "neither"),
            (("submit", "cup", "list.json", "--token=t", nobody), 1, "Rule 1"),
        ]:
            assert words in board(*arguments, status=status).stderr


@pytest.mark.parametrize(
    ("reply", "ask", "words"),
    [
        (httpx.Response(200, text="<html>"), Client.board, "not a board's JSON"),
        (httpx.Response(200, json={}), Client.submissions, "not answer as a Longgame server"),
        (httpx.Response(502, text="<html>"), Client.board, "answered 502 Bad Gateway"),
        (httpx.Response(308, headers={"Location": "/new"}), Client.submissions, "points to /new"),
        (httpx.Response(200, content=b"x"), lambda cup: cup.archive("0" * 64), "another SHA-256"),
    ],
)
def test_a_server_that_is_not_ours_is_named(monkeypatch, reply, ask, words):
    mock = httpx.Client(transport=httpx.MockTransport(lambda _: reply))
    monkeypatch.setattr(httpx, "stream", mock.stream)
    with pytest.raises(BoardError, match=words):
        ask(Client("cup", token="t"))


def test_an_archive_cannot_be_scored_again_under_other_rules(cup):
    cup.send(brawler())
    cup.judge(scored(1))
    board = cup.board()
    later = board.competition.model_copy(update={"rules_version": 99})
    *_, check = verify(board.model_copy(update={"competition": later}), [brawler()])
    assert (check.status, "version 99" in check.detail) == ("fail", True)


def test_checking_a_board_needs_neither_the_server_nor_pytorch():
    script = (
        "import sys; from longgame.cli import main\n"
        "sys.modules.update(dict.fromkeys(['sqlalchemy', 'fastapi', 'psutil', 'torch'])); main()"
    )
    command = [sys.executable, "-c", script, "board", "verify", SAVED]
    assert subprocess.run(command, capture_output=True, text=True).stdout.count("PASS") == 2
