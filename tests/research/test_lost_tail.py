"""A ledger that has lost lines is refused, and one that a crash has left is not."""

import shutil

import pytest

from longgame.core import UsageError
from longgame.core.files import SaveError
from longgame.research import ResearchError, report, research
from longgame.research import ledger as ledgers
from support import command
from support.studies import read_findings, treatment

PLAN = """
baseline = "loot-quick"
smoke = { steps = 512, worlds = 8, least_xp = 0 }
screen = { steps = 512, worlds = 8, seeds = 2 }
submit = { worlds = 8 }

[settings]
worlds = 64
evaluation_worlds = 2
network = { architecture = "dm_mlp_v1", embed_dim = 128, hidden_dim = 128 }
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tail")
    (folder / "plan.toml").write_text(PLAN)
    (folder / "late.toml").write_text(PLAN + treatment("late", "gamma = 0.9"))
    assert research(folder / "plan.toml", folder / "study", workers=1).public
    return folder


@pytest.fixture
def study(finished, tmp_path):
    return shutil.copytree(finished / "study", tmp_path / "study")


def cut(study, count):
    lines = (study / "ledger.jsonl").read_text().splitlines(keepends=True)
    (study / "ledger.jsonl").write_text("".join(lines[:-count]))
    return len(lines) - count


@pytest.mark.parametrize("gone", [[], ["ledger.head"], ["report.md", "submission.zip"]])
def test_any_lost_tail_is_refused_with_the_cause(finished, study, gone):
    for name in gone:
        (study / name).unlink()
    left = True
    while left:
        left, before = cut(study, 1), (study / "ledger.jsonl").read_bytes()
        with pytest.raises(ResearchError, match="has lost its last lines"):
            research(finished / "late.toml", study, workers=1)
        with pytest.raises(ResearchError, match="has lost its last lines"):
            report(study)
        assert (study / "ledger.jsonl").read_bytes() == before
    (study / "ledger.jsonl").unlink()
    with pytest.raises(ResearchError, match=r"ledger\.jsonl is missing"):
        research(finished / "late.toml", study, workers=1)
    assert "is missing" in command.longgame("report", study).stderr


def test_a_crash_before_the_archives_line_resumes_but_takes_no_new_treatment(finished, study):
    found = read_findings(study)
    cut(study, 2)
    (study / "ledger.head").unlink()
    (study / "report.md").unlink()
    with pytest.raises(UsageError, match="late comes too late"):
        research(finished / "late.toml", study, workers=1)
    assert research(finished / "plan.toml", study, workers=1) == found


@pytest.mark.parametrize("file", ["ledger.jsonl", "ledger.head"])
def test_a_look_that_cannot_be_saved_is_given_and_the_study_resumes(
    finished, study, file, monkeypatch
):
    found, write = read_findings(study), ledgers.write_atomically
    lines = cut(study, 1)
    (study / "ledger.head").unlink()
    (study / "report.md").unlink()
    ledgers.Ledger(study).seal()

    def fails(path, data):
        if path.name == file:
            raise SaveError(f"Cannot write {path}.")
        write(path, data)

    with monkeypatch.context() as patch:
        patch.setattr(ledgers, "write_atomically", fails)
        with pytest.raises(SaveError, match=file) as caught:
            research(finished / "plan.toml", study, workers=1)
    assert caught.value.result == found == research(finished / "plan.toml", study, workers=1)
    assert len(ledgers.Ledger(study).entries) == lines + 1


def test_a_tail_that_was_replaced_by_another_is_refused(study):
    head = (study / "ledger.head").read_bytes()
    cut(study, 1)
    (study / "ledger.head").unlink()
    ledgers.Ledger(study).add("public", {"mean_xp": 999})
    (study / "ledger.head").write_bytes(head)
    with pytest.raises(ResearchError, match="is not the one that"):
        read_findings(study)
