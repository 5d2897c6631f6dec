"""Playing and ranking on environments that we did not write, with no port."""

import json
import re

import gymnasium
import numpy as np
import pytest

import longgame
from longgame import Agent, Env, Observation, Outcome, ladder, load, play, replay
from longgame.core import Decision, GiveUp, UsageError, held_out_seeds, training_seeds
from longgame.core.errors import LostEpisodeError
from longgame.core.intervals import estimate_gap
from longgame.envs import textarena
from longgame.envs.observations import small_seed
from longgame.envs.settings import Settings
from support import strangers
from support.command import longgame as command
from support.models import mock_model

RIDDLE = "py:support.strangers:Riddle"


def by_agent(result):
    return {row.agent: row for row in result.rows}


def last_message(body):
    return body["messages"][-1]["content"]


def stick_at_17(view, stream):
    return int(view["observation"][0] < 17)


def bisecting(body):
    said = "\n".join(m["content"] for m in body["messages"] if m["role"] == "user")
    low = max(map(int, re.findall(r"Higher than (\d+)", said)), default=0)
    high = min(map(int, re.findall(r"Lower than (\d+)", said)), default=21)
    return f"Let me see.\nMove: guess {(low + high) // 2}"


@pytest.fixture(scope="module")
def blackjack():
    with load("gym:Blackjack-v1") as env:
        yield env


def test_a_script_and_a_model_are_ranked_on_blackjack_as_gymnasium_itself_scores_them(blackjack):
    def model(body):
        total = int(re.search(r"^\[(\d+), ", last_message(body), re.M)[1])
        return json.dumps({"action": 1}) if total < 17 else "Move: 0"

    with mock_model(model) as mock:
        spec = mock.spec("concurrency=2")
        result = ladder(blackjack, ["random", stick_at_17, spec], episodes=150)
    direct, returns = gymnasium.make("Blackjack-v1"), []
    for seed in held_out_seeds(0, 150):
        seen, done = direct.reset(seed=small_seed(seed))[0], False
        while not done:
            seen, reward, done, *_ = direct.step(int(seen[0] < 17))
        returns.append(reward)
    _, script, model = result.rows
    assert script.episode_return == model.episode_return == model.objective
    assert script.episode_return.mean == pytest.approx(np.mean(returns))
    assert script.return_vs_reference.low > 0 == model.illegal_rate
    assert (result.reference, result.objective, result.paired) == ("random", "return", True)
    assert all(word in mock.requests[0]["messages"][0]["content"] for word in ("Stick", "maximum"))


@pytest.mark.parametrize("move", ["give up", "What a lovely day."])
def test_stopping_dodges_no_loss_and_earns_no_random_win(blackjack, move):
    random, stopper = ladder(blackjack, ["random", lambda *_: move], episodes=100).rows
    assert stopper.return_vs_reference.high < 0 > random.episode_return.high
    episode = play(blackjack, lambda *_: move)
    assert episode.outcome.reason == "gave_up"
    assert len(episode.turns) == (1 if move == "give up" else 5)


def test_a_script_and_a_model_are_ranked_on_a_textarena_game_for_two():
    def centre_first(text):
        free = re.findall(r"\[(\d)\]", re.findall("Available Moves: (.*)", text)[-1])
        return f"[{min(free, key='402681357'.index)}]"

    def script(view, stream):
        return centre_first(view["observation"])

    with mock_model(lambda body: f"Move: {centre_first(last_message(body))}") as mock:
        agents = ["random", script, mock.spec("concurrency=2"), lambda *_: "I resign"]
        result = ladder("textarena:TicTacToe-v0", agents, episodes=60)
    _, script, model, babbler = result.rows
    assert result.opponents == {"player_1": "random"}
    assert script.episode_return == model.episode_return
    assert script.return_vs_reference.low > 0 == script.illegal_rate
    assert (babbler.illegal_rate, babbler.episode_return.mean) == (1, -1)
    assert "You are Player 0" not in last_message(
        max(mock.requests, key=lambda b: len(b["messages"]))
    )


def test_a_textarena_games_result_is_paid_once_in_each_episode():
    env = textarena.open_env("textarena:TicTacToe-v0", Settings())
    for seed in range(2):
        env.reset("default", seed)
        *_, won, after = (env.step(f"[{cell}]") for cell in (0, 3, 1, 4, 2, 2))
        assert won.components == {"player_0": 1, "player_1": -1}
        assert after.components == {"player_0": 0, "player_1": 0}


def test_a_script_and_a_model_are_ranked_on_a_plain_class_with_free_text():
    with mock_model(bisecting) as mock:
        agents = ["random", strangers.bisect, mock.spec("concurrency=2")]
        result = ladder(RIDDLE, agents, episodes=20, success=strangers.solved)
    assert [row.objective.mean == 1 for row in result.rows] == [False, False, True]
    assert (result.objective, result.paired) == ("success", True)
    assert "number" not in json.dumps([body["messages"][1:] for body in mock.requests])


def test_a_model_whose_history_starts_afresh_keeps_the_first_observation():
    with mock_model("Move: guess 0") as mock:
        play(RIDDLE, mock.spec("history=10"))
    assert [len(body["messages"]) for body in mock.requests] == [1] * 6
    assert all("RULES" in last_message(body) for body in mock.requests)
    assert "Higher than 0" in last_message(mock.requests[-1])


def test_if_seeds_are_ignored_the_comparison_says_that_it_is_unpaired_and_is():
    returns = {"guess 10": [], "guess 3": []}

    class Guesser(Agent):
        def __init__(self, move):
            self.move = move

        def decide(self, requests):
            return [Decision(self.move) for _ in requests]

        def end(self, sitting, view, outcome):
            returns[self.move].append(outcome.objectives["agent"])

    result = ladder(strangers.Unseeded, [*map(Guesser, returns)], episodes=100)
    assert not result.paired
    assert [row.agent for row in result.rows] == ["<Guesser>", "<Guesser> 2"]
    first, second = map(np.array, returns.values())
    assert result.rows[1].return_vs_reference == estimate_gap(second, first)


def test_episodes_side_by_side_share_no_globals():
    with mock_model(lambda body: re.findall(r"word\d+", body["messages"][0]["content"])[0]) as mock:
        [row] = ladder(strangers.Global, [mock.spec("concurrency=3")], episodes=12).rows
    assert (row.episode_return.low, row.episode_return.high) == (3, 3)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("reset", "OSError: no such level"),
        ("raise", r"strangers.py, line \d+: KeyError"),
        ("exit", "process ended, with the status 3"),
        ("hang", "no reply in 1 seconds"),
        ("nan", "reward was nan"),
    ],
)
def test_a_crash_or_a_hang_loses_that_episode_and_is_never_the_agents_score(fault, cause):
    doomed = sum(small_seed(seed) % 3 == 0 for seed in held_out_seeds(0, 8))
    with load(strangers.Faulty, options={"fault": fault}, timeout=1) as env:
        [row] = ladder(env, ["random"], episodes=8).rows
        with pytest.raises(LostEpisodeError, match=cause):
            play(env, seed=3)
    assert (row.lost, row.episode_return.mean) == (doomed, 1)
    assert doomed
    assert re.search(cause, row.first_loss)


def test_an_episode_that_never_ends_is_cut_short_and_illegal_moves_do_not_shorten_it():
    episode = play(strangers.Endless)
    assert (episode.outcome.reason, episode.outcome.truncated) == ("step_limit", True)
    assert episode.returns == {"agent": -1000}
    stalling = play(strangers.Endless, lambda _, stream: stream.choice([1, "no"]), max_steps=30)
    assert stalling.returns == {"agent": -30}


def test_an_error_at_a_move_that_was_not_listed_is_the_agents_illegal_move():
    moves = iter(["3", 3, "1", 2])
    episode = play(strangers.Picky, lambda *_: next(moves))
    assert [turn.error is None for turn in episode.turns] == [True, False, True, True]
    assert episode.turns[1].saw.view["legal_moves"] == [1, 2]
    assert episode.returns == {"agent": 6}


def test_an_env_of_ones_own_has_tasks_and_its_own_rule_for_giving_up():
    class Toll(Env):
        tasks = {"cheap": "", "dear": ""}  # noqa: RUF012

        def reset(self, task, seed):
            self.toll = len(task)
            return Observation("A gate.", moves=("pay",))

        def step(self, move):
            return Observation("", components={"toll": -self.toll}, outcome=Outcome("through", {}))

        def give_up(self):
            return Observation("", components={"fine": -9}, outcome=Outcome("fined", {}))

    rows = ladder(Toll, ["random", lambda *_: GiveUp()], episodes=2).rows
    assert [(row.task, row.episode_return.mean) for row in rows] == [
        ("cheap", -5),
        ("cheap", -9),
        ("dear", -4),
        ("dear", -9),
    ]


def test_random_draws_from_a_continuous_space_and_an_environments_own_limit_holds():
    episode = play(gymnasium.make("Pendulum-v1", max_episode_steps=1100))
    torques = [turn.action["action"][0] for turn in episode.turns]
    assert (len(torques), episode.outcome.truncated) == (1100, True)
    assert -2 <= min(torques) < -1.9 < 1.9 < max(torques) <= 2


def test_a_game_that_is_not_installed_is_played_as_a_game(tmp_path):
    name = "py:support.cards:Cards"
    result = ladder(name, episodes=20, workers=2)
    assert (result.game, result.reference, result.objective) == (name, "reference", "found")
    play(name, record=tmp_path / "cards.jsonl")
    assert (
        replay(tmp_path / "cards.jsonl").verified,
        replay(tmp_path / "cards.jsonl").problem,
    ) == (False, None)


def test_the_commands_take_the_name_and_its_settings_and_keep_the_json_clean(tmp_path):
    ranked = command(
        "ladder", "py:support.strangers:Faulty", "--option=fault=none", "--json", "--episodes=3"
    )
    assert json.loads(ranked.stdout)["rows"][0]["return"]["mean"] == 1
    shown = command("ladder", "py:support.strangers:Unseeded", "--episodes=3").stdout
    assert "The objective is the return" in shown
    assert "the comparison is unpaired" in shown
    record = tmp_path / "riddle.jsonl"
    flags = "--reset=top=1", "--success=py:support.strangers:solved", "--record", record
    assert command("play", RIDDLE, *flags, typed="guess 1\n").returncode == 0
    again = command("replay", record)
    assert again.returncode == 0
    assert all(part in again.stdout for part in ("from 1 to 1,", "objective 1", "Unverified"))


@pytest.mark.parametrize(
    ("target", "settings", "message"),
    [
        ("gym:Blackjak-v1", {}, "Did you mean: `Blackjack`"),
        ("gim:Blackjack-v1", {}, "Did you mean 'gym'"),
        ("py:support.strangers", {}, "py:MODULE:OBJECT"),
        ("py:support.strangers:SECRET", {}, "has reset and step"),
        ("py:support.strangers:Faulty", {}, "missing 1 required"),
        (RIDDLE, {"headers": {"A": "b"}}, "Only a server takes headers"),
        (RIDDLE, {"reset": {"seed": 1}}, "chooses each episode's seed"),
        (RIDDLE, {"success": lambda last: last["won"]}, "KeyError: 'won'. It was given: info, obs"),
        (RIDDLE, {"time_out": 1}, "Did you mean 'timeout'"),
        ("heist", {"reset": {"level": 1}}, "heist takes no reset"),
        (7, {}, "Pass a game, an environment or a name"),
    ],
)
def test_a_wrong_name_or_setting_is_refused_with_its_cause(target, settings, message):
    with pytest.raises(UsageError, match=message):
        play(target, **settings)


def test_agent_objects_and_lambdas_play_our_games_in_one_process(heist):
    agents = [lambda *_: "noop", lambda *_: "oops", heist.baselines("crew")["reference"]]
    rows = ladder("heist", agents, tasks=["level_1"], episodes=3).rows
    assert [(row.agent, row.illegal_rate) for row in rows[:2]] == [
        ("<lambda>", 0),
        ("<lambda> 2", 1),
    ]
    assert rows[2].return_vs_reference.mean == 0
    with pytest.raises(UsageError, match="cannot be sent to another process"):
        ladder(heist, agents, workers=2)


def test_small_seeds_keep_training_and_evaluation_apart():
    training, held_out = (
        [*map(small_seed, draw(0, 500))] for draw in (training_seeds, held_out_seeds)
    )
    assert max(training) < 2**30 <= min(held_out) <= max(held_out) < 2**31


def test_the_top_of_the_package_exports_what_it_lists():
    assert all(getattr(longgame, name) for name in longgame.__all__)
    assert command("--version").stdout == f"longgame {longgame.__version__}\n"


def test_a_models_episodes_are_reused_only_until_the_environment_is_edited(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = tmp_path / "edited_env.py"
    source.write_text("from support.strangers import Riddle\n")
    with mock_model("Move: guess 1") as mock:

        def resumed():
            return ladder(
                "py:edited_env:Riddle", [mock.spec("concurrency=1")], episodes=2, out="kept"
            ).resumed

        assert [resumed(), resumed()] == [0, 2]
        source.write_text("from support.strangers import Unseeded as Riddle\n")
        assert resumed() == 0


def test_giving_up_where_random_cannot_finish_returns_no_more_than_the_worst_finish():
    agents = [lambda *_: GiveUp(), lambda *_: "I do not know", lambda *_: "go"]
    rows = ladder(strangers.Walk, agents, episodes=2).rows
    assert [(row.episode_return.mean, row.illegal_rate, row.lost) for row in rows] == [
        (-5, 0, 0),
        (-5, 1, 0),
        (-5, 0, 0),
    ]


def test_an_agent_sees_no_info_and_a_success_test_sees_it_at_our_own_limit():
    seen = []
    episode = play(strangers.Walk, lambda *_: "wait", max_steps=2, success=seen.append)
    assert episode.turns[0].saw.view == {"observation": "Say: go"}
    assert (seen[0]["info"], seen[0]["done"], seen[0]["truncated"]) == (
        {"home": False},
        False,
        True,
    )


def test_a_listed_move_reaches_step_as_the_object_that_it_was():
    [turn] = play(strangers.Grid, lambda *_: "[0, 1]").turns
    assert (turn.rewards, turn.error) == ({"agent": {"reward": 1}}, None)


def test_episodes_are_not_reused_for_another_instance_or_another_success_test(tmp_path):
    with mock_model("Move: go") as mock:

        def ranked(price, success):
            env, spec = strangers.Walk(price), mock.spec("concurrency=1")
            return ladder(env, [spec], episodes=2, out=tmp_path, success=success).resumed

        yes, no = lambda last: True, lambda last: False
        assert [ranked(1, yes), ranked(1, yes), ranked(7, yes), ranked(1, no)] == [0, 2, 0, 0]
