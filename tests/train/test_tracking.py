import json

import pytest
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

from longgame.core import UsageError
from longgame.train import train
from longgame.train.folder import RunFolder

TINY = {"steps": 1024, "worlds": 32, "group_size": 16, "minibatch": 128}
TINY |= {"checkpoint_every": 512, "evaluation_worlds": 8}


def figures(run, kind, read):
    return [(line["step"], read(line)) for line in RunFolder(run).lines() if line["kind"] == kind]


def test_tensorboard_has_each_figure_once_though_the_run_was_stopped(tmp_path):
    def interrupt(status):
        if status.step == 768:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train("loot-quick", tmp_path, TINY, progress=interrupt, track="tensorboard")
    assert train("loot-quick", tmp_path, TINY, track=["tensorboard"]).resumed_from == 512
    events = [
        e for f in tmp_path.glob("tensorboard/*") for e in LegacyEventFileLoader(str(f)).Load()
    ]
    for tag, expected in {
        "progress/entropy": figures(tmp_path, "progress", lambda line: line["entropy"]),
        "evaluation/objective.mean": figures(
            tmp_path, "evaluation", lambda e: e["objective"]["mean"]
        ),
    }.items():
        found = [(e.step, v.simple_value) for e in events for v in e.summary.value if v.tag == tag]
        assert found == [(step, pytest.approx(value)) for step, value in expected]
        assert len(found) >= 2


@pytest.mark.slow
def test_wandb_gets_the_figures_offline_and_not_the_command_line(tmp_path, monkeypatch):
    monkeypatch.setenv("WANDB_MODE", "offline")
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    for name in ("CONFIG", "CACHE", "DATA"):
        monkeypatch.setenv(f"WANDB_{name}_DIR", str(tmp_path / "home"))
    monkeypatch.setattr("sys.argv", ["longgame", "headers.X-Key=a-secret-key"])
    import wandb
    from wandb.proto.wandb_internal_pb2 import Record

    try:
        train("loot-quick", run := tmp_path / "run", TINY, track="wandb")
    finally:
        wandb.teardown()
    (file,) = run.glob("wandb/offline-run-*/*.wandb")
    # After a header of 7 bytes, each record has a checksum, its length and its type.
    data, found = file.read_bytes()[7:], []
    assert len(data) < 32_000, "A longer file has records that span its blocks."
    while data:
        end = 7 + int.from_bytes(data[4:6], "little")
        items, data = Record.FromString(data[7:end]).history.item, data[end:]
        row = {each.key or each.nested_key[0]: json.loads(each.value_json) for each in items}
        found += [(row["_step"], row["progress/entropy"])] if row else []
    assert found == figures(run, "progress", lambda line: line["entropy"])
    assert len(found) == 4
    assert not any(b"secret-key" in f.read_bytes() for f in run.rglob("*") if f.is_file())


def test_an_unknown_tracker_is_refused_before_any_work(tmp_path):
    with pytest.raises(UsageError, match="Did you mean 'tensorboard'"):
        train("loot-quick", tmp_path / "run", track="tensorbord")
    assert not (tmp_path / "run").exists()
