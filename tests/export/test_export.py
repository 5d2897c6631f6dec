import json
import shutil

import pytest

from longgame.core import RecordError, UsageError, held_out_seeds, training_seeds
from longgame.evaluate import ladder, play
from longgame.export import export
from longgame.match.record import episode_bytes
from longgame.store import EpisodeStore, open_database
from support.command import TESTS, longgame
from support.models import BABBLE, call, completion, mock_model, turn_of
from support.strangers import Riddle, bisect


@pytest.fixture
def out(tmp_path):
    return tmp_path / "data.jsonl"


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def replies_in(line):
    return [message["content"] for message in line["messages"][1::2]]


@pytest.mark.parametrize(
    ("game", "task", "prompts"),
    [
        ("heist", "level_3", {}),
        ("negotiation", "simple_saas", {"history": 100_000}),
        ("ad-fraud", "triage", {"style": "compact"}),
    ],
)
def test_a_scripts_chat_is_what_a_model_that_made_its_moves_is_sent(game, task, prompts, out):
    export(game, format="sft", out=out, tasks=[task], episodes=1, **prompts)
    chats = [line["messages"] for line in lines_of(out)]
    calls = [(chat[:at], chat[at]["content"]) for chat in chats for at in range(1, len(chat), 2)]
    replies = iter(reply for _, reply in calls)

    def answer(body):
        reply = completion(next(replies))
        del reply.body["usage"]
        return reply

    with mock_model(answer) as mock:
        spec = mock.spec(",".join(f"{key}={value}" for key, value in prompts.items()))
        episode = play(game, spec, task=task, seed=training_seeds(0, 1)[0])
    assert [body["messages"] for body in mock.requests] == [messages for messages, _ in calls]
    line = lines_of(out)[0]
    assert episode.outcome.objectives[line["seat"]] == line["objective"] > 0


def test_a_models_chat_keeps_its_words_and_stops_short_of_its_first_bad_reply(cards, out, tmp_path):
    def answer(body):
        return BABBLE if turn_of(body) == 2 else "<think>Hm.</think>Why not?\nMove: 1"

    with mock_model(answer) as mock:
        play(cards, {"south": mock.spec()}, record=tmp_path / "runs" / "one.jsonl")
    (tmp_path / "runs" / "log.jsonl").write_text('{"step": 1}\n')
    assert export(tmp_path / "runs", format="sft", out=out).count == 1
    [line] = lines_of(out)
    assert (line["seat"], replies_in(line)) == ("south", ["Why not?\nMove: 1"])
    assert line["messages"][:1] == mock.requests[0]["messages"]


def test_no_move_of_the_guardrails_is_taught_as_the_agents(out):
    with pytest.raises(UsageError, match="No move to learn from"):
        export(
            "heist", format="sft", out=out, agent="guarded:py:support.agents:babbler", episodes=1
        )


def test_tool_calls_become_plain_chats_and_fresh_episodes_leave_nothing(
    cards, out, unfinished_ladders
):
    reply = completion(None, "tool_calls", tool_calls=[call("play", {"move": "2"})])
    with mock_model(reply, trial=lambda body: reply) as mock:
        export(cards, format="sft", out=out, agent=mock.spec("tools=true"), episodes=2)
    assert [replies_in(line) for line in lines_of(out)] == [["Move: 2"] * 3] * 2
    assert not list(unfinished_ladders.rglob("*.jsonl"))


def test_the_best_are_kept_of_each_task(out):
    asked = {"agent": "linear", "tasks": ["simple_saas", "hostile_renewal"], "history": 10**6}
    export("negotiation", format="sft", out=out, episodes=10, **asked)
    every = lines_of(out)
    result = export("negotiation", format="sft", out=out, episodes=10, best=0.3, **asked)
    assert (result.episodes, result.left_out) == (6, {"Not among the best.": 14})
    for task in asked["tasks"]:
        kept, others = (
            [x["objective"] for x in xs if x["task"] == task] for xs in (lines_of(out), every)
        )
        assert kept == sorted(others, reverse=True)[:3]


def test_held_out_seeds_are_refused_unless_they_are_allowed(heist, out, tmp_path):
    folder = tmp_path / "ladder"
    with mock_model("Move: noop") as mock:
        ladder(heist, [mock.spec()], tasks=["level_1"], episodes=2, out=folder)
    with pytest.raises(UsageError, match=r"2 left out: The seed is held out"):
        export(folder, format="sft", out=out)
    assert not out.exists()
    play(heist, seed=5, record=folder / "own.jsonl")
    assert export(folder, format="sft", out=out).episodes == 1
    assert {line["seed"] for line in lines_of(out)} == {"5"}
    export(folder, format="sft", out=out, allow_held_out=True)
    assert {int(line["seed"]) for line in lines_of(out)} == {5, *held_out_seeds(0, 2)}


def test_the_servers_database_is_a_source(heist, out, tmp_path, monkeypatch):
    monkeypatch.setattr("longgame.export.sources.PAGE", 2)
    database = shutil.copy(TESTS / "formats/database-v2.db", tmp_path)
    store = EpisodeStore(open_database(database))
    [summary], _ = store.page(1)
    records = {f"{seed:032x}": episode_bytes(play(heist, seed=seed)) for seed in (2, 3, 4)}
    store.add([(summary.model_copy(update={"id": id_}), data) for id_, data in records.items()])
    store.engine.dispose()
    for source in database, f"sqlite:///{database}":
        assert export(source, format="sft", out=out, agent="reference").episodes == 3
    with pytest.raises(UsageError, match="is no file"):
        export(f"sqlite:///{tmp_path}/none.db", format="sft", out=out)
    assert not (tmp_path / "none.db").exists()


def test_an_outside_environment_is_played_afresh_and_never_loaded_from_a_record(out, tmp_path):
    assert export(Riddle, format="sft", out=out, agent=bisect, episodes=3).episodes == 3
    play(Riddle, bisect, record=tmp_path / "riddle.jsonl")
    with pytest.raises(UsageError, match="never loaded from a record"):
        export(tmp_path / "riddle.jsonl", format="sft", out=out)


def test_an_altered_record_is_left_out_and_a_damaged_one_is_named(heist, out, tmp_path):
    record = tmp_path / "runs" / "one.jsonl"
    play(heist, task="level_5", seed=1, record=record)
    record.write_text(record.read_text().replace('"seed": "1"', '"seed": "2"'))
    with pytest.raises(UsageError, match="comes out otherwise"):
        export(record.parent, format="sft", out=out)
    record.write_text(record.read_text()[:-50])
    with pytest.raises(RecordError, match=r"one\.jsonl, line"):
        export(record.parent, format="sft", out=out)


@pytest.mark.parametrize(
    ("source", "more", "message"),
    [
        ("heist", {"format": "csv"}, "sft"),
        ("heist", {"best": 25}, "such as 0.25"),
        ("heist", {"style": "terse"}, "compact"),
        ("hiest", {}, "no file, folder or game"),
        (TESTS / "formats", {"episodes": 3}, "leave out episodes"),
    ],
)
def test_a_wrong_call_is_refused(source, more, message, out):
    with pytest.raises(UsageError, match=message):
        export(source, **{"format": "sft", "out": out} | more)


def test_the_command_counts_its_lines_and_replaces_no_data_set_but_its_own(out):
    call = "export", "ad-fraud", "--format", "sft", "--out", out, "--task", "triage"
    run = longgame(*call, "--option", "solo=true", "--episodes", 2, "--json")
    assert json.loads(run.stdout)["count"] == len(lines_of(out)) >= 2
    out.write_text(mine := '{"messages": []}\n')
    run = longgame(*call)
    assert (run.returncode, out.read_text()) == (2, mine)


def test_a_pair_holds_the_mistake_and_a_move_that_does_better(heist, out, tmp_path):
    best = [turn.move for turn in play(heist, task="level_1", seed=3).turns]
    moves = iter([*best[:-1], "give up"])
    play(heist, lambda *_: next(moves), task="level_1", seed=3, record=tmp_path / "one.jsonl")
    export(tmp_path / "one.jsonl", format="sft", out=out)
    chat = lines_of(out)[-1]["messages"]
    assert export(tmp_path / "one.jsonl", format="dpo", out=out, rollouts=400).count == 1
    [pair] = lines_of(out)
    assert pair["prompt"][:-1] == chat
    assert pair["rejected"] == [{"role": "assistant", "content": "Move: give up"}]
    moves = iter([*best[:-1], pair["chosen"][0]["content"].removeprefix("Move: ")])
    assert play(heist, lambda *_: next(moves), task="level_1", seed=3).outcome.objectives["crew"]


def test_no_pair_is_made_of_good_play_or_where_nothing_can_be_branched(out):
    with pytest.raises(UsageError, match="No move to learn from"):
        export("heist", format="dpo", out=out, agent="reference", tasks=["level_1"], episodes=3)
    with mock_model("Move: 5") as model, pytest.raises(UsageError, match="cannot be branched"):
        export(Riddle, format="dpo", out=out, agent=model.spec())
    assert not model.requests
    with pytest.raises(UsageError, match="say who plays"):
        export(Riddle, format="sft", out=out)


def test_by_default_pairs_come_of_slips_and_are_the_same_each_time(heist, out):
    assert export("heist", format="dpo", out=out, tasks=["level_2"]).count >= 5
    pairs = lines_of(out)
    for pair in pairs:
        episode = play(heist, pair["agent"], task="level_2", seed=pair["seed"])
        slip = episode.turns[len(pair["prompt"]) // 2].move
        assert pair["rejected"][0]["content"] == f"Move: {slip}" != pair["chosen"][0]["content"]
        assert pair["objective"] == 0
    export("heist", format="dpo", out=out, tasks=["level_2"])
    assert lines_of(out) == pairs
