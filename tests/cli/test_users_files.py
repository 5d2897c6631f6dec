"""Each writer replaces its own kind of file, and no other."""

import base64
import io
import json
import random
import shutil
import subprocess
import sys
import zipfile

import pytest

import longgame
from longgame import entries, research, shipped, train
from longgame.audit import audit
from longgame.audit.report import write_report
from longgame.audit.results import Audit, Check
from longgame.core import LonggameError, RecordError, UsageError
from longgame.evaluate import ladder, play
from longgame.match import read_episode, write_episode
from support import command
from support.studies import SMOKE_ONLY

FORMATS = command.TESTS / "formats"
EPISODE = FORMATS / "episode-v1-heist.jsonl"
PHOTO = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR4nGNgYGBgAAAABQABpfZFQAAAAABJRU5ErkJggg=="
)
TINY = {"steps": 512, "worlds": 32, "evaluation_worlds": 2}


def audited(out):
    check = Check("a.b", "fail", ["No."], episodes={"shown.jsonl": EPISODE.read_bytes()})
    write_report(Audit("heist", [check], "Little."), out)


def ranked(out):
    ladder(longgame.make("heist"), ["random"], tasks=["level_1"], episodes=2, out=out)


def reported(out):
    shutil.copy(FORMATS / "study-v1/ledger.jsonl", out)
    research.report(out)


WRITERS = {
    "game.jsonl": lambda out: write_episode(read_episode(EPISODE), out / "game.jsonl"),
    "played": lambda out: play(longgame.make("heist"), record=out / "played"),
    "ladder.json": ranked,
    "audit.json": audited,
    "audit_report.md": audited,
    "episodes/shown.jsonl": audited,
    "entry.zip": lambda out: entries.pack(FORMATS / "entry-v3.zip", out / "entry.zip"),
    "curves.png": lambda out: train.report(FORMATS / "run-v1", out / "curves.png"),
    "curves.svg": lambda out: train.report(FORMATS / "run-v1", out / "curves.svg"),
    "report.md": reported,
    "report.png": reported,
}


def zipped(**members):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def strangers():
    return [
        b"# Audit of our accounts\n\n# Research report\n",
        b'{"game": "chess", "rows": [], "checks": [], "format": "mine"}\n',
        b"[" * 5000,
        b'<svg xmlns="http://www.w3.org/2000/svg"></svg>',
        PHOTO,
        zipped(**{"model.safetensors": "weights", "config.json": '{"model_type": "llama"}'}),
        (FORMATS / "database-v2.db").read_bytes(),
        EPISODE.read_bytes() * 2,
        random.Random(0).randbytes(300),
    ]


@pytest.mark.parametrize("name", WRITERS)
def test_a_writer_replaces_its_own_file_and_no_other(name, tmp_path):
    file = tmp_path / name
    WRITERS[name](tmp_path)
    first = file.stat().st_ino
    WRITERS[name](tmp_path)
    assert file.stat().st_ino != first
    for content in strangers():
        file.write_bytes(content)
        with pytest.raises((UsageError, RecordError), match=f"{name} is not a.*be replaced"):
            WRITERS[name](tmp_path)
        assert file.read_bytes() == content


def test_charts_and_audits_of_an_earlier_release_are_replaced(tmp_path):
    shutil.copy(shipped.FOLDER / "runs/heist/report.png", tmp_path / "curves.png")
    shutil.copy(shipped.FOLDER / "audits/heist/audit.json", tmp_path)
    WRITERS["curves.png"](tmp_path)
    audited(tmp_path)
    assert json.loads((tmp_path / "audit.json").read_text())["effort"] == "Little."


@pytest.mark.parametrize("name", ["audit_report.md", "audit.json", "episodes"])
def test_an_audit_refuses_before_its_work(name, tmp_path):
    (tmp_path / name).write_text("Mine.")
    with pytest.raises(UsageError, match=f"{name} is not a"):
        audit("heist", tmp_path, progress=lambda *_: pytest.fail("It began."))


def test_play_refuses_before_a_person_has_played(tmp_path):
    (tmp_path / "agents.py").write_text("import this\n")
    run = command.longgame("play", "heist", "--record", "agents.py", typed="noop\n", cwd=tmp_path)
    assert (run.returncode, run.stdout) == (2, "")
    assert "agents.py is not an episode's record" in run.stderr


@pytest.mark.parametrize(
    "name", ["recipe.toml", "run.json", "report.md", "ledger.jsonl", "ledger.head", ".lock"]
)
def test_runs_and_studies_leave_a_users_folder_alone(name, tmp_path):
    (tmp_path / "plan.toml").write_text(SMOKE_ONLY)
    (out := tmp_path / "mine").mkdir()
    (out / name).write_text("Mine.")
    with pytest.raises(LonggameError):
        train.train("loot-quick", out, TINY)
    with pytest.raises(LonggameError):
        research.research(tmp_path / "plan.toml", out, until="smoke", workers=1)
    assert (out / name).read_text() == "Mine."


def test_a_resumed_run_keeps_what_a_user_has_put_in_it(tmp_path):
    train.train("loot-quick", tmp_path, TINY)
    edited = f"# Next, try more worlds.\n{(tmp_path / 'recipe.toml').read_text()}"
    own = {"recipe.toml": edited, ".notes.tmp": "Mine."}
    for name, text in own.items():
        (tmp_path / name).write_text(text)
    train.train("loot-quick", tmp_path, TINY)
    assert {name: (tmp_path / name).read_text() for name in own} == own
    (tmp_path / "best.safetensors").write_text("Mine.")
    with pytest.raises(RecordError, match="is not a checkpoint"):
        train.train("loot-quick", tmp_path, TINY)


def test_a_record_sent_to_standard_output_is_added_to_the_shells_log(tmp_path):
    (log := tmp_path / "log").write_text("Yesterday.\n")
    call = ["play", "heist", "--agent", "reference", "--record", "/dev/stdout"]
    with log.open("a") as output:
        subprocess.run([sys.executable, "-m", "longgame", *call], stdout=output, check=True)
    yesterday, header, *_, last = log.read_text().splitlines()
    assert (yesterday, json.loads(header)["game"]) == ("Yesterday.", "heist")
    assert not last.startswith("{")
