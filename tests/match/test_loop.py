import pytest

from longgame.agents import make_agent
from longgame.core import AgentError, Script, UsageError
from longgame.core.agent import Costly
from longgame.evaluate import play
from longgame.match import Match, SeatEnv, play_matches
from support.agents import Mute, Witness, bad_tracer, crasher, misreader, quitter


def test_agents_are_asked_in_batches_and_told_of_each_beginning_and_end(cards):
    north, south = Witness(cards), Witness(cards)
    matches = [Match(cards, "short", seed) for seed in range(4)]
    play_matches(matches, {"north": north, "south": south})
    sittings = [match.sittings["south"] for match in matches]
    assert south.events == [("begin", s) for s in sittings] + [("end", s) for s in sittings]
    assert [len(batch) for batch in south.requests] == [4, 4, 4]


@pytest.mark.parametrize(("is_remote", "widths"), [(False, [3] * 3 + [1] * 3), (True, [4] * 3)])
def test_a_local_model_has_no_more_episodes_open_than_it_can_keep(cards, is_remote, widths):
    south = Witness(cards)
    south.costly = Costly("a model", concurrency=3, is_remote=is_remote)
    matches = [Match(cards, "short", seed) for seed in range(4)]
    play_matches(matches, {"north": Witness(cards), "south": south})
    assert [len(batch) for batch in south.requests] == widths
    assert all(match.outcome for match in matches)


def test_only_a_declared_oracle_is_given_states(cards):
    honest, oracle = Witness(cards), Witness(cards)
    oracle.oracle = True
    play_matches([Match(cards, "short", 0)], {"north": honest, "south": oracle})
    assert all(request.state is None for batch in honest.requests for request in batch)
    assert all(request.state.cards for batch in oracle.requests for request in batch)


def test_a_seat_is_told_why_its_own_last_move_was_refused(cards):
    south = Witness(cards)
    south.game = type("Wrong", (), {"moves": lambda view: ["9"]})
    match = Match(cards, "short", 0)
    play_matches([match], {"north": Witness(cards), "south": south})
    assert [batch[0].error for batch in south.requests] == [None] + ["There is no such card."] * 2
    assert (match.tally("south").illegal, match.tally("north").illegal) == (3, 0)


def test_a_faulty_agent_is_named_with_the_place_of_its_fault(heist):
    faults = {
        crasher: "ZeroDivisionError",
        misreader: "JSONDecodeError",
        quitter: "SystemExit",
        bad_tracer: "ValidationError: latency_ms",
    }
    for policy, fault in faults.items():
        with pytest.raises(AgentError, match=rf"seat crew failed at agents.py, line \d+: {fault}"):
            play_matches([Match(heist, "level_1", 0)], {"crew": Script(policy)})
    with pytest.raises(AgentError, match="one Decision for each"):
        play_matches([Match(heist, "level_1", 0)], {"crew": Mute(heist)})


@pytest.mark.parametrize("seat", ["north", "south"])
def test_the_one_seat_environment_gives_the_same_return_as_a_match(cards, seat):
    env = SeatEnv(cards, seat)
    for seed in range(10):
        seen = [env.reset("short", seed), *(env.step(card) for card in "012")]
        assert [observation.done for observation in seen] == [False, False, False, True]
        assert sum(o.reward for o in seen) == play(cards, seed=seed).returns[seat]
        assert seen[-1].moves == ()


def test_the_environment_gives_instructions_once_and_then_errors_and_news(heist):
    env = SeatEnv(heist)
    with pytest.raises(UsageError, match="reset before step"):
        env.step("noop")
    first, second = env.reset("level_1", 1), env.step("dance")
    assert "Moves, one a turn" in first.prompt
    assert "scout docklands" in first.moves
    assert second.prompt.startswith("Unknown move 'dance'")
    assert "Resources" not in second.prompt
    assert second.components == {"mistake": -0.01, "deposit": -0.12}
    assert env.step("extract docklands no").done
    with pytest.raises(UsageError, match="has ended"):
        env.step("noop")


def test_the_rewards_of_steps_alone_add_up_to_the_return(negotiation):
    env = SeatEnv(negotiation, opponents={"client": make_agent("random", negotiation)})
    seats = {"vendor": "py:support.agents:walker", "client": "random"}
    task, paid_early = next(iter(negotiation.tasks)), 0
    for seed in range(10):
        first = env.reset(task, seed)
        if first.done:
            continue
        paid_early += bool(first.view.own_utility)
        assert first.components == {}
        expected = play(negotiation, seats, seed=seed).returns["vendor"]
        assert env.step("walk away").reward == pytest.approx(expected)
    assert paid_early
