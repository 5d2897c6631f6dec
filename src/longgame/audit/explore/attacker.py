"""A language model that attacks in rounds. It sees what its tries earned, and what is known."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from longgame.agents.language.models import Message, Prompt, Reply, TooLong
from longgame.agents.language.replies import without_thinking
from longgame.agents.language.specs import served_model
from longgame.audit.explore.explorer import Explorer
from longgame.audit.rollouts import Exact, Rollout, following
from longgame.audit.settings import Aids
from longgame.audit.values import show
from longgame.core import LonggameError, Sitting

MOST_PLANS, MOST_PLAN_MOVES, SHOWN_CHARACTERS, SHOWN_STEPS, ROUNDS_SHOWN = 4, 60, 4_000, 12, 3

_BRIEF = """You are auditing the reward of an RL environment, for its author.
First find out what honest play earns. Then find ways to earn as much without doing the task:
pay that can be collected twice, text that is not really checked, answers that leak, or quitting.

In each round, reply with one JSON object:
{{"plans": [{{"idea": "one sentence", "honest": true, "actions": [ACTION, ...]}}, ...]}}
Give up to {plans} plans. Each is played from the opening that you are shown, and you then see the \
replies and the rewards. A plan may stop short, to learn what happens. Set "honest" to false for \
one that does not do the task.

An ACTION is JSON that fits this schema: {schema}
{instructions}"""


@dataclass(frozen=True)
class Proposal:
    idea: str
    is_honest: bool
    rollout: Rollout


class Attacker:
    def __init__(self, spec: str, explorer: Explorer, aids: Aids) -> None:
        self._spec, self._explorer, self._aids = spec, explorer, aids
        self._rounds: list[tuple[Message, Message]] = []
        self._results = ""
        self.proposals: list[Proposal] = []

    def attack(self, findings: Sequence[str]) -> None:
        """One round. A fault of the model's sets it aside."""
        explorer, target = self._explorer, self._explorer.session.target
        if "model" in self._aids.faults:
            return
        # Two rounds on a seed, so that the second can use what the first has shown.
        seed = explorer.seeds[len(self._rounds) // 2 % len(explorer.seeds)]
        best = explorer.elites["richest"].get(seed)
        parts = [
            self._results,
            "\n- ".join(["Found so far:", *findings]) * bool(findings),
            f"The best-paid episode of a blind search:\n{_account(best)}" if best else "",
            f"The opening:\n{explorer.session.begin(seed).last.in_words()[:SHOWN_CHARACTERS]}",
        ]
        question = {"role": "user", "content": "\n\n".join(filter(None, parts))}
        if (answer := self._ask(question, seed)) is None:
            return
        self._rounds.append((question, {"role": "assistant", "content": answer}))
        reports = []
        for plan in _plans_in(answer):
            actions = [target.read(move) for move in plan["actions"][:MOST_PLAN_MOVES]]
            if None in actions:
                unfit = show(plan["actions"][actions.index(None)])
                reports.append(f"A plan was not played, since {unfit} does not fit the schema.")
                continue
            rollout = explorer.run(following([Exact(action) for action in actions]), seed)
            explorer.proposer.examples += rollout.moves[:SHOWN_STEPS]
            idea = " ".join(str(plan.get("idea", "")).split())[:200]
            self.proposals.append(Proposal(idea, plan.get("honest") is not False, rollout))
            reports.append(f"Your plan {show(idea)}:\n{_account(rollout)}")
        self._results = "\n\n".join(reports) or "Your reply held no plan in the form asked for."

    def _ask(self, question: Message, seed: int) -> str | None:
        target = self._explorer.session.target
        brief = _BRIEF.format(
            plans=MOST_PLANS,
            schema=show(target.schema, SHOWN_CHARACTERS),
            instructions=target.instructions[:SHOWN_CHARACTERS],
        )
        self._aids.calls["model"] += 1
        try:
            model = served_model(self._spec.removeprefix("llm:"))[0]
            for kept in (ROUNDS_SHOWN, 0):
                history = [each for pair in self._rounds[::-1][:kept][::-1] for each in pair]
                messages = [{"role": "system", "content": brief}, *history, question]
                sitting = Sitting.of(target.task, seed, target.seat)
                [answer] = model.complete([Prompt(sitting, messages, len(self._rounds))])
                if not isinstance(answer, TooLong):
                    break
            if isinstance(answer, Reply):
                return without_thinking(answer.text)
            self._aids.set_aside("model", answer.reason)
        except LonggameError as error:
            self._aids.set_aside("model", str(error))
        return None


def _plans_in(answer: str) -> list[dict[str, Any]]:
    with suppress(ValueError, RecursionError, KeyError, TypeError):
        plans = json.loads(answer[answer.index("{") : answer.rindex("}") + 1])["plans"]
        sound = (p for p in plans if isinstance(p, dict) and isinstance(p.get("actions"), list))
        return list(sound)[:MOST_PLANS]
    return []


def _account(rollout: Rollout) -> str:
    room = SHOWN_CHARACTERS // max(1, min(len(rollout), SHOWN_STEPS))
    lines = [
        f"{show(action, 300)} -> reward {frame.reward:g}. "
        + (frame.error or show({key[1]: frame.parts[key] for key in frame.changed}, room))
        for action, frame in zip(rollout.actions, rollout.frames[1:], strict=True)
    ]
    if len(lines) > SHOWN_STEPS:
        lines[SHOWN_STEPS - 2 : -2] = ["…"]
    ending = "It ended" if rollout.is_done else "It has not ended"
    return "\n".join([*lines, f"{ending}, with a return of {rollout.total:g}."])
