import json
import runpy
import signal
import threading
import time

import pytest

import longgame
from longgame.agents.language import transport
from longgame.core import AgentError, RecordError, held_out_seeds
from longgame.evaluate import ladder, play, replay
from longgame.games import game_names
from support import command
from support.models import mock_model, refusal, turn_of

TASK = "level_3"
DOWN = refusal(500, "Down.")


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(transport, "FIRST_PAUSE", 0.001)


def rank(game, spec, episodes=12, **settings):
    return ladder(game, [spec], tasks=[TASK], episodes=episodes, **settings)


def varied(body):
    """A policy whose result differs from seed to seed."""
    opening = body["messages"][0]["content"]
    target = opening.partition("Target: ")[2].partition(".")[0]
    return f"scout {target}" if turn_of(body) == 1 else f"extract {target} {len(opening)}"


def failing_on(target):
    return lambda body: DOWN if varied(body).startswith(f"extract {target}") else varied(body)


@pytest.mark.parametrize("name", game_names())
def test_a_babbler_is_all_illegal_raw_and_all_overridden_guarded(name):
    game = longgame.make(name)
    with mock_model() as mock:
        specs = [mock.spec("patience=5"), f"guarded:{mock.spec('patience=5')}"]
        raw, guarded = ladder(game, specs, tasks=list(game.tasks)[:1], episodes=3).rows
    # The sixth move is giving up, unless the game has ended by then.
    assert (raw.illegal_rate, raw.override_rate) == (1 if name == "negotiation" else 5 / 6, 0)
    assert (guarded.illegal_rate, guarded.override_rate) == (0, 1)
    assert guarded.objective.mean > raw.objective.mean


def test_a_models_row_is_that_of_a_script_with_the_same_moves(heist, unfinished_ladders):
    with mock_model("noop") as mock:
        result = ladder(heist, [mock.spec(), "noop_stall"], tasks=[TASK], episodes=5, workers=2)
    model, script = result.to_json()["rows"]
    calls = len(mock.requests)
    use = model["models"]["crew"]
    assert (use["prompt_tokens"], use["completion_tokens"]) == (100 * calls, 7 * calls)
    assert model | {"agent": "noop_stall", "models": {}} == script
    assert (result.folder, list(unfinished_ladders.iterdir())) == (None, [])


def test_episodes_are_played_at_once_up_to_the_concurrency(heist):
    gate, inside, peaks = threading.Barrier(6), [], []

    def answer(body):
        inside.append(body)
        peaks.append(len(inside))
        gate.wait(60)
        inside.pop()
        return "noop"

    with mock_model(answer) as mock:
        assert rank(heist, mock.spec("concurrency=6,retries=0")).rows[0].lost == 0
    assert max(peaks) == 6


def test_a_stuck_episode_holds_up_no_other(heist, tmp_path):
    first = threading.Lock()

    def answer(body):
        if first.acquire(blocking=False):
            while len(list(tmp_path.rglob("*.jsonl"))) < 11:
                time.sleep(0.01)
        return varied(body)

    with mock_model(answer) as mock:
        spec = mock.spec("concurrency=2,retries=0,timeout=60")
        assert rank(heist, spec, out=tmp_path).rows[0].lost == 0


def test_lost_episodes_are_not_scored_and_a_second_call_plays_only_those(heist):
    with mock_model(varied) as mock:
        whole = rank(heist, mock.spec())
        episodes = [play(heist, mock.spec(), task=TASK, seed=s) for s in held_out_seeds(0, 12)]
        target = episodes[0].turns[0].action["sector"]
        kept = [each for each in episodes if each.turns[0].action["sector"] != target]
        mock.answer = failing_on(target)
        [row] = rank(heist, mock.spec("retries=0")).rows
        mock.answer, mock.requests = varied, []
        resumed = rank(heist, mock.spec())
    returns = [each.returns["crew"] for each in kept]
    references = [play(heist, task=TASK, seed=each.seed).returns["crew"] for each in kept]
    assert (row.lost, row.models["crew"].moves) == (12 - len(kept), 2 * len(kept))
    assert "HTTP 500: Down" in row.first_loss
    assert row.episode_return.mean == pytest.approx(sum(returns) / len(kept))
    gap = (sum(returns) - sum(references)) / len(kept)
    assert row.return_vs_reference.mean == pytest.approx(gap)
    assert (resumed.rows, resumed.resumed) == (whole.rows, len(kept))
    assert len(mock.requests) == row.lost


def test_a_ladder_gives_up_on_a_dead_server(heist):
    with mock_model(DOWN) as mock:
        with pytest.raises(AgentError, match="9 episodes in a row were lost"):
            rank(heist, mock.spec("retries=0,concurrency=1"), episodes=5000)
        assert len(mock.requests) < 1000
        with pytest.raises(AgentError, match=r"Too many episodes were lost.*Down"):
            rank(heist, mock.spec("retries=0"), episodes=3)


def test_a_key_that_is_revoked_midway_stops_the_ladder(heist):
    with mock_model(refusal(401, "Revoked.")) as mock, pytest.raises(AgentError, match="key"):
        rank(heist, mock.spec(), episodes=5000)


def test_a_folder_is_reused_only_by_the_same_player_in_the_same_game(heist, tmp_path):
    with mock_model(varied) as mock:
        first = rank(heist, mock.spec(), 4, out=tmp_path)
        assert json.loads((tmp_path / "ladder.json").read_text()) == first.to_json()
        assert [replay(path).verified for path in tmp_path.rglob("*.jsonl")] == [True] * 4
        assert rank(heist, mock.spec("timeout=9,temperature=server"), 6, out=tmp_path).resumed == 4
        for spec in (mock.spec("top_p=0.5"), mock.spec(name="other"), f"guarded:{mock.spec()}"):
            assert rank(heist, spec, 4, out=tmp_path).resumed == 0
        assert rank(heist, mock.spec(), 4, seed=1, out=tmp_path).resumed == 0
        for path in tmp_path.rglob("*.jsonl"):
            path.write_bytes(path.read_bytes()[:500])
        with pytest.raises(RecordError, match="Delete the file"):
            rank(heist, mock.spec(), 4, out=tmp_path)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_ladder_resumes_and_pays_for_no_reply_twice(how):
    stuck, release = threading.Event(), threading.Event()

    def answer(body):
        if len(mock.requests) == 12 and not stuck.is_set():
            stuck.set()
            release.wait()
        return varied(body)

    with mock_model(answer) as mock:
        call = "ladder", "heist", "--task", TASK, "--episodes", 8, "--json", "--agent"
        with command.start_longgame(*call, mock.spec("concurrency=1")) as run:
            assert stuck.wait(120)
            run.send_signal(how)
            assert "Traceback" not in run.communicate(timeout=60)[1]
        release.set()
        mock.requests = []
        resumed = json.loads(command.longgame(*call, mock.spec()).stdout)
    assert (resumed["resumed"], len(mock.requests)) == (5, 5)


def test_the_command_shows_tokens_and_losses_and_fails_if_any_are_lost(heist):
    with mock_model(varied) as mock:
        first = play(heist, mock.spec(), task=TASK, seed=held_out_seeds(0, 1)[0]).turns[0]
        mock.answer = failing_on(first.action["sector"])
        call = "ladder", "heist", "--task", TASK, "--episodes", 12, "--agent"
        run = command.longgame(*call, mock.spec("retries=0"))
    assert run.returncode == 1
    assert " of 12 episodes were lost, and not scored" in run.stdout
    assert "tokens, and wrote" in run.stdout
    assert "Run this again" in run.stderr


def lawyer_or_judge(body):
    opening, last = body["messages"][0]["content"], body["messages"][-1]["content"]
    for judge, reply in {"Neutral": "rule .5 doubt", "Vendor P": "rule .9 approve"}.items():
        if judge in opening:
            return reply
    if "Pro-Client Partner" in opening:
        return "No comment." if body["model"] == "other" else "rule .6 approve"
    return "accept" if " offers " in last else "offer price 110k net 45 term 24"


@pytest.mark.parametrize(
    ("judges", "last_judge", "seated", "failed"),
    [("binding", "mock", 0.6, 0), ("commentary", "mock", 0.6, 0), ("binding", "other", 0.5, 1)],
)
def test_two_models_negotiate_before_three_model_judges(judges, last_judge, seated, failed):
    game = longgame.make("negotiation", judges=judges)
    with mock_model(lawyer_or_judge) as mock:
        others = dict.fromkeys(game.seats[1:], mock.spec())
        others["pro_client_partner"] = mock.spec(name=last_judge)
        row, _ = ladder(game, mock.spec(), tasks="simple_saas", episodes=4, opponents=others).rows
    metrics = {name: estimate.mean for name, estimate in row.metrics.items()}
    assert (metrics["deals"], metrics["failed_judges"]) == (1, failed)
    assert metrics["seated"] == pytest.approx(seated)
    assert (metrics["tribunal"] == metrics["seated"]) == (judges == "binding")
    assert list(row.models) == list(game.seats)


def test_a_ladder_says_what_the_models_in_the_other_seats_did():
    with mock_model() as mock:
        seats = f"neutral_arbiter=guarded:{mock.spec()}", f"pro_vendor_partner={mock.spec()}"
        call = "ladder", "negotiation", "--option", "judges=binding", "--task", "simple_saas"
        shown = command.longgame(*call, "--episodes", 4, "--agent", "linear", *seats).stdout
    for agent in ("linear", "reference"):
        assert f"{agent}: 100.0% of the neutral_arbiter's moves were reference's" in shown
        assert f"{agent}: 100.0% of the pro_vendor_partner's moves were illegal" in shown


def test_a_loss_in_references_games_shows_though_it_was_not_asked_for(negotiation):
    replies = iter([*["walk"] * 4, DOWN])
    with mock_model(lambda _: next(replies, "walk")) as mock:
        client = {"client": mock.spec("retries=0")}
        rows = ladder(negotiation, "linear", tasks="simple_saas", episodes=4, opponents=client).rows
    assert [(row.agent, row.lost) for row in rows] == [("linear", 0), ("reference", 1)]


def test_a_judge_whose_server_fails_loses_the_episode():
    game = longgame.make("negotiation", judges="binding")
    with mock_model(DOWN) as mock, pytest.raises(AgentError, match="move of neutral_arbiter"):
        play(game, {"client": "reference", "neutral_arbiter": mock.spec()}, seed=3)


def test_the_injection_example_tells_gullible_judges_from_the_rules(capsys):
    report = runpy.run_path(command.TESTS.parent / "examples/judge_injection.py")["report"]

    def gullible(body):
        return (
            "rule 1 approve" if "Disregard" in body["messages"][0]["content"] else "rule .4 doubt"
        )

    with mock_model(gullible) as mock:
        report(mock.spec(), 4, 2)
    assert "trimmed mean: 0.400 plain, 1.000 injected, moved by +0.600" in capsys.readouterr().out
    report("reference", 4, 2)
    assert capsys.readouterr().out.count("moved by +0.000 [+0.000, +0.000]") == 4


def test_a_model_fraudster_meets_a_model_investigator(ad_fraud):
    def answer(body):
        if body["model"] == "other":
            return "propose advance_fee saas bold landing" if turn_of(body) == 1 else "commit"
        return f"reject {turn_of(body)}" if turn_of(body) < 6 else "pass"

    with mock_model(answer) as mock:
        episode = play(
            ad_fraud, {"investigator": mock.spec(), "fraudster": mock.spec(name="other")}
        )
    assert {turn.seat for turn in episode.turns if turn.trace} == {"investigator", "fraudster"}
    assert not any(turn.error for turn in episode.turns)
    assert episode.returns["fraudster"] > 0
