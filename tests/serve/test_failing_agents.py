"""What goes wrong in one episode must leave the others as they would have been."""

import asyncio
import threading
import time
from collections import Counter
from types import SimpleNamespace

import pytest

from longgame import evaluate
from longgame.agents.language.models import Model, Reply, TooLong
from longgame.agents.language.player import LanguagePlayer
from longgame.agents.language.settings import LocalSettings
from longgame.core import Agent, AgentError, Decision, Request, Script, Sitting
from longgame.core.agent import Costly, Lost
from longgame.match import Match
from longgame.serve.batcher import AgentBatcher
from support.cards import Cards
from support.server import PATIENCE

EPISODES, BAD = 7, 3


def draw(view, stream):
    move = stream.below(10**6)
    return view() if callable(view) else move


class Remembering(Agent):
    """Its moves depend on its stream and on how often it was asked, and each is paid for."""

    def __init__(self):
        self.asked, self.paid = {}, Counter()

    def begin(self, sitting):
        if sitting.task == "bad start":
            raise ValueError
        self.asked[sitting] = 0

    def decide(self, requests):
        return [self.choose(request) for request in requests]

    def choose(self, request):
        self.asked[request.sitting] += 1
        self.paid[request.sitting] += 1
        move = draw(request.view, request.sitting.stream)
        return Decision(move + self.asked[request.sitting]) if isinstance(move, int) else move

    def end(self, sitting, view, outcome):
        if sitting.task == "bad end":
            raise SystemExit
        del self.asked[sitting]


class Batching(Script):
    retryable = True

    def __init__(self):
        super().__init__(draw)
        self.sizes = []

    def decide(self, requests):
        self.sizes.append(len(requests))
        return super().decide(requests)


def raising(kind):
    def fail():
        raise kind

    return fail


def play(agent, view=None, task="", patience=PATIENCE):
    """Two rounds of episodes that ask together. One has the given view and task."""

    async def rounds():
        batcher, moves = AgentBatcher("mine", agent), []
        sittings = [Sitting.of(task * (i == BAD), i, "north") for i in range(EPISODES)]
        for _ in range(2):
            asked = [
                batcher.decide(Request(sitting, view if i == BAD else None))
                for i, sitting in enumerate(sittings)
            ]
            await asyncio.wait(asked[:BAD] + asked[BAD + 1 :], timeout=PATIENCE)
            await asyncio.wait([asked[BAD]], timeout=patience)
            moves.append([(a.exception() or a.result().move) if a.done() else None for a in asked])
        return moves

    moves = asyncio.run(rounds())
    return [each.pop(BAD) for each in moves], moves


@pytest.mark.parametrize("make", [lambda: Script(draw), Remembering, Batching])
@pytest.mark.parametrize(
    "fault", [raising(ValueError), raising(KeyboardInterrupt), lambda: Decision(Lost("Down."))]
)
def test_a_failure_leaves_the_other_episodes_moves_as_they_were(make, fault):
    failed, others = play(make(), fault)
    assert [type(each) for each in failed] == [AgentError] * 2
    assert others == play(make())[1]


@pytest.mark.parametrize("fault", [{"view": lambda: "no Decision"}, {"task": "bad start"}])
def test_a_wrong_return_or_a_failed_start_costs_the_others_no_second_call(fault):
    agent = Remembering()
    failed, others = play(agent, **fault)
    assert [type(each) for each in failed] == [AgentError] * 2
    assert others == play(Remembering())[1]
    assert set(agent.paid.values()) == {2}


def test_batches_go_to_a_retryable_agent_and_to_a_local_model():
    agent, model = Batching(), Remembering()
    play(agent)
    assert agent.sizes == [EPISODES] * 2
    model.costly = Costly("model", 8, is_remote=False)
    failed, others = play(model, lambda: Decision(Lost("Down.")))
    assert (type(failed[0]), others) == (AgentError, play(Remembering())[1])


class Cramped(Model):
    """A model whose context cannot hold the last prompt of a batch."""

    def complete(self, prompts):
        return [*[Reply("Move: 1", False, 0, 1, 1)] * (len(prompts) - 1), TooLong("It holds 8.")]


def test_a_prompt_too_long_for_a_local_model_loses_one_episode_but_stops_a_ladder():
    game = Cards()
    agent = LanguagePlayer(game, Cramped(), LocalSettings(), Costly("hf", 8, is_remote=False))

    async def visit():
        batcher = AgentBatcher("mine", agent)
        asked = [batcher.decide(Match(game, "short", seed).request("north")) for seed in range(3)]
        return await asyncio.gather(*asked, return_exceptions=True)

    *others, failed = asyncio.run(visit())
    assert [each.move for each in others] == ["1", "1"]
    assert isinstance(failed, AgentError)
    with pytest.raises(AgentError, match=r"context cannot hold one view .* It holds 8"):
        evaluate.ladder(game, [agent], episodes=3, workers=1)


def test_a_call_that_hangs_is_left_behind(monkeypatch):
    monkeypatch.setattr("longgame.serve.batcher.STUCK_SECONDS", 0.05)
    release = threading.Event()
    try:
        stuck, others = play(Remembering(), release.wait, patience=0)
    finally:
        release.set()
    assert (stuck, others) == ([None, None], play(Remembering())[1])


def test_calls_that_are_not_stuck_never_overlap():
    lock = threading.Lock()

    def alone(view, stream):
        assert lock.acquire(blocking=False)
        time.sleep(0.005)
        lock.release()
        return 1

    assert play(Script(alone)) == ([1, 1], [[1] * (EPISODES - 1)] * 2)


def test_a_failed_farewell_stops_no_other():
    agent, match = Remembering(), Match(Cards(), "short", 0)
    bad, good, late = (Sitting.of(task, 0, "north") for task in ("bad end", "", ""))

    async def visit():
        batcher = AgentBatcher("mine", agent)
        await asyncio.gather(*(batcher.decide(Request(each, None)) for each in (bad, good)))
        for each in (bad, good):
            batcher.leave(each, match)
        await batcher.decide(Request(late, None))

    asyncio.run(visit())
    assert set(agent.asked) == {bad, late}


@pytest.mark.parametrize(
    ("fixture", "agent", "cause"),
    [("server", "blabber", "failed"), ("impatient", "gated", "took over 2 seconds")],
)
def test_a_race_loses_only_the_lane_whose_agent_fails_or_hangs(request, fixture, agent, cause):
    server = request.getfixturevalue(fixture)
    with server.gate_closed():
        path, doomed = (
            "/api/races/" + server.create("races", game="cards", agents=agents, seed=3)["id"]
            for agents in ([agent, "reference"], [agent] * 2)
        )
        events = server.events(path)
        assert server.events(doomed)[-1]["event"] == server.get(doomed)["status"] == "lost"
    [lost] = [event for event in events if event["event"] == "lane_lost"]
    assert (lost["lane"], cause in lost["detail"], "SECRET" in str(events)) == (0, True, False)
    facts = server.get(path)
    assert [lane["lost"] for lane in facts["lanes"]] == [lost["detail"], None]
    stored = server.get(f"/api/episodes/{facts['episodes'][1]['id']}")
    assert facts["episodes"] == events[-1]["episodes"] == [None, stored]
    alone = evaluate.play(Cards(), "reference", seed=3)
    assert stored["seats"]["north"]["return"] == alone.returns["north"]


def test_a_servers_agent_plays_on_beside_an_episode_that_hangs(impatient):
    with impatient.gate_closed(), impatient.socket("cards") as stuck:
        stuck.reset(opponents={"south": "picky"})
        stuck.raw.send('{"type": "step", "data": {"move": "4"}}')
        with impatient.socket("cards") as env:
            env.reset(opponents={"south": "picky"})
            assert [env.step(card).get("done") for card in "012"] == [False, False, True]
        assert "took over 2 seconds" in stuck.hear()["message"]


@pytest.mark.parametrize(
    ("is_default", "seconds", "on_the_loop"),
    [(True, 0, True), (True, 0.01, False), (False, 0, False)],
)
def test_only_a_quick_default_opponent_runs_on_the_loop(
    is_default, seconds, on_the_loop, monkeypatch
):
    clock, threads = [0.0], []
    monkeypatch.setattr("longgame.serve.batcher.time", SimpleNamespace(monotonic=lambda: clock[0]))

    def policy(view, stream):
        clock[0] += seconds
        threads.append(threading.current_thread())
        return "noop"

    async def main():
        called = AgentBatcher("mine", Script(policy), is_default=is_default)
        for seed in range(40):
            await called.decide(Request(Sitting.of("task", seed, "seat"), None))

    asyncio.run(main())
    assert threads[0] is not threading.current_thread()
    assert (threads[-1] is threading.current_thread()) == on_the_loop
