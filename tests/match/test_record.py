import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from longgame.core import RecordError
from longgame.evaluate import play, replay
from longgame.games.heist import Heist
from longgame.match import read_episode, write_episode
from longgame.match.record import MAX_RECORD_BYTES

FORMATS = Path(__file__).parents[1] / "formats"
SAMPLE = FORMATS / "episode-v2-heist.jsonl"


def edited(tmp_path, line, change):
    lines = [json.loads(text) for text in SAMPLE.read_text().splitlines()]
    change(lines[line - 1])
    path = tmp_path / "edited.jsonl"
    path.write_text("\n".join(map(json.dumps, lines)))
    return path


def complaint(path):
    try:
        return replay(path).problem
    except RecordError as error:
        return str(error)


@pytest.mark.parametrize("path", sorted(FORMATS.glob("episode-*.jsonl")), ids=lambda p: p.name)
def test_episodes_stored_by_every_format_version_open_whole(path):
    result = replay(path)
    assert result.problem is None
    assert len(result.episode.turns) == len(path.read_text().splitlines()) - 2
    assert result.episode.outcome is not None


@pytest.mark.parametrize(
    "spec",
    ["guarded:random", "py:support.agents:babbler", "py:support.agents:numpy_tracer", "oracle"],
)
def test_an_episode_comes_back_equal_with_a_seed_that_json_numbers_would_round(
    heist, tmp_path, spec
):
    path = tmp_path / "new" / "folder" / "episode.jsonl"
    episode = play(heist, spec, seed=2**64 - 1, record=path)
    assert read_episode(path) == episode
    assert json.loads(path.read_text().splitlines()[0])["seed"] == "18446744073709551615"
    assert replay(path).verified


def test_a_long_history_is_stored_once(negotiation, tmp_path):
    path = tmp_path / "talk.jsonl"
    agents = dict.fromkeys(negotiation.seats, "silent_hardliner")
    episode = play(negotiation, agents, task="key_account", seed=1, record=path)
    assert len(episode.turns) > 200
    assert read_episode(path) == episode
    assert path.stat().st_size < 1e6


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: ("\n" + text.replace("\n", " \n\n")).encode(),
        lambda text: text.rstrip().encode(),
        lambda text: text.replace('"seed": "7"', '"seed": 7').encode(),
    ],
)
def test_a_record_reads_the_same_however_it_was_saved(tmp_path, resave):
    path = tmp_path / "resaved.jsonl"
    path.write_bytes(resave(SAMPLE.read_text()))
    assert path.read_bytes() != SAMPLE.read_bytes()
    assert replay(path) == replay(SAMPLE)


@pytest.mark.parametrize(
    ("line", "change", "message"),
    [
        (1, lambda f: f.update(version=3), "line 1: format version 3 comes from a newer"),
        (1, lambda f: f.update(rules_version=99), "line 1: It was played under rules version 99"),
        (1, lambda f: f.update(game="hiest"), "line 1: Unknown game"),
        (1, lambda f: f.update(task="nope"), "line 1: Unknown heist task"),
        (1, lambda f: f.update(options={"x": 1}), "line 1: Unknown heist option"),
        (1, lambda f: f.update(seed="-4"), "line 1: seed: A seed is"),
        (1, lambda f: f.update(seed="8"), "but the rules give"),
        (1, lambda f: f.pop("format"), "line 1: this is not the header"),
        (3, lambda f: f.pop("move"), "line 3: move: Field required"),
        (3, lambda f: f.update(turn=5), "line 3: turn 2 should come here"),
        (3, lambda f: f.update(seat="ghost"), "line 3: the header has no seat 'ghost'"),
        (3, lambda f: f.update(move="noop"), "line 3: The record's move is 'noop'"),
        (3, lambda f: f.update(action={"action_type": "fly"}), "line 3: Bad action"),
        (3, lambda f: f.update(error="no"), "line 3: The record's verdict on the move"),
        (4, lambda f: f.update(rewards={"crew": {"alliance": 9}}), "line 4: The record's reward"),
        (4, lambda f: f.update(rewards={"crew": {"x": float("nan")}}), "line 4: rewards.crew.x"),
        (4, lambda f: f["saw"]["changes"].update(mistakes=3), "line 4: The record's view's"),
        (4, lambda f: f["saw"].update(items={"mistakes": []}), "line 4: the view has no list"),
        (4, lambda f: f["saw"].update(items={"keywords": [[9, 0]]}), "has no place 9"),
        (0, lambda f: f["outcome"]["objectives"].update(crew=0), "The record's objective"),
        (0, lambda f: f["outcome"]["details"].update(phrase="x"), "outcome's 'phrase'"),
        (0, lambda f: f.update(last_saw={}), "list of last views"),
        (2, lambda f: f["saw"].update(view={}), "line 2: The record's view is {}"),
        (0, lambda f: f.update(outcome=None), "The record's end reason is None"),
    ],
)
def test_an_altered_record_is_refused_with_its_line(tmp_path, line, change, message):
    assert message in complaint(edited(tmp_path, line, change))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda lines: [], "is empty"),
        (lambda lines: lines[:4], "line 4: the file stops here"),
        (lambda lines: [*lines[:4], lines[4][:30]], "line 5: this is not valid JSON"),
        (lambda lines: [lines[0], b"", b"", b"[1]"], "line 4: this is not a JSON object"),
        (lambda lines: [lines[0], b"\xff\xfe"], "line 2: this is not UTF-8"),
        (lambda lines: [lines[0], b"[" * 100_000], "line 2: this holds too long"),
        (lambda lines: lines[:2] + lines[3:], "line 3: turn 2 should come here"),
        (lambda lines: lines + lines, "A file holds one episode"),
    ],
)
def test_a_damaged_file_is_refused_with_its_line(tmp_path, damage, message):
    path = tmp_path / "damaged.jsonl"
    path.write_bytes(b"\n".join(damage(SAMPLE.read_bytes().splitlines())))
    assert message in complaint(path)


@given(st.data())
def test_no_changed_byte_crashes_a_replay_or_changes_a_verified_result(tmp_path_factory, data):
    content = bytearray(SAMPLE.read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] = data.draw(
        st.sampled_from(b'09"{,a\n\xff')
    )
    path = tmp_path_factory.getbasetemp() / "flipped.jsonl"
    path.write_bytes(content)
    if problem := complaint(path):
        assert ", line " in problem
    else:
        assert replay(path).episode.returns == read_episode(SAMPLE).returns


def test_an_episode_under_older_rules_is_shown_but_not_called_verified(monkeypatch):
    monkeypatch.setattr(Heist, "rules_version", Heist.rules_version + 1)
    result = replay(SAMPLE)
    assert (result.verified, result.problem) == (False, None)
    assert "Mission:" in result.episode.turns[0].saw.text


def test_files_that_cannot_be_read_or_written_are_explained(tmp_path):
    huge = tmp_path / "huge"
    with huge.open("wb") as file:
        file.truncate(MAX_RECORD_BYTES + 1)
    assert "over the limit of 64 MB" in complaint(huge)
    assert "No such file" in complaint(tmp_path / "missing")
    with pytest.raises(RecordError, match="Cannot write"):
        write_episode(read_episode(SAMPLE), huge / "inside")
