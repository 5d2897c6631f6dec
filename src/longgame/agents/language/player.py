"""An agent that puts each turn to a language model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from longgame.agents.language.conversation import Conversation
from longgame.agents.language.models import Answer, Model, Prompt, Reply, TooLong
from longgame.agents.language.replies import move_in, without_thinking
from longgame.agents.language.schemas import reply_schema, without_nulls
from longgame.agents.language.settings import Settings
from longgame.core import (
    Agent,
    AnyPlayable,
    Decision,
    GiveUp,
    Outcome,
    Request,
    Sitting,
    Trace,
    Turn,
)
from longgame.core.agent import Costly, Lost, Unreadable

SEED_LIMIT = 2**24


class LanguagePlayer(Agent):
    def __init__(
        self,
        game: AnyPlayable,
        model: Model,
        settings: Settings,
        costly: Costly,
        is_constrained: bool = False,
    ) -> None:
        self.game, self.model, self.settings = game, model, settings
        self.costly, self.is_constrained = costly, is_constrained
        # An episode that is lost or left never ends, so its conversation must go with its sitting.
        self._conversations: WeakKeyDictionary[Sitting, Conversation] = WeakKeyDictionary()

    def decide(self, requests: Sequence[Request]) -> list[Decision]:
        asked = [request for request in requests if self._is_worth_asking(request)]
        for request in asked:
            self._conversations[request.sitting].tell(request)
        # One draw a turn, however many calls it takes, so that `restore` can repeat the draws.
        seeds = {request.sitting: request.sitting.stream.below(SEED_LIMIT) for request in asked}
        answers, wasted = self._ask(seeds), {}
        for request in asked:
            conversation, answer = self._conversations[request.sitting], answers[request.sitting]
            if isinstance(answer, TooLong) and not conversation.is_fresh:
                conversation.start_afresh(request)
                wasted[request.sitting] = answer.cost
        for sitting, answer in self._ask({each: seeds[each] for each in wasted}).items():
            if isinstance(answer, Reply) and (cost := wasted[sitting]):
                answer = replace(answer, cost=cost + (answer.cost or 0))
            answers[sitting] = answer
        return [self._decision(request, answers.get(request.sitting)) for request in requests]

    def restore(self, request: Request, turn: Turn) -> None:
        if self._is_worth_asking(request) and turn.trace:
            self._conversations[request.sitting].tell(request, turn.trace)
            request.sitting.stream.below(SEED_LIMIT)
            self._conversations[request.sitting].hear(turn.trace)

    def end(self, sitting: Sitting, view: Any, outcome: Outcome) -> None:
        self._conversations.pop(sitting, None)
        self.model.release(sitting)

    def _is_worth_asking(self, request: Request) -> bool:
        if request.sitting not in self._conversations:
            schema = reply_schema(self.game, request.view) if self.is_constrained else None
            self._conversations[request.sitting] = Conversation(self.game, self.settings, schema)
        conversation = self._conversations[request.sitting]
        conversation.illegal_in_a_row = conversation.illegal_in_a_row + 1 if request.error else 0
        return conversation.illegal_in_a_row < self.settings.patience

    def _ask(self, seeds: Mapping[Sitting, int]) -> dict[Sitting, Answer]:
        conversations = {sitting: self._conversations[sitting] for sitting in seeds}
        prompts = [
            Prompt(
                sitting,
                conversation.messages,
                seeds[sitting],
                conversation.schema,
                conversation.counted,
            )
            for sitting, conversation in conversations.items()
        ]
        return dict(zip(seeds, self.model.complete(prompts) if prompts else [], strict=True))

    def _decision(self, request: Request, answer: Answer | None) -> Decision:
        conversation, settings = self._conversations[request.sitting], self.settings
        if answer is None:
            reason = f"After {settings.patience} illegal moves in a row, the model is not asked."
            if settings.gives_up:
                return Decision(GiveUp(), Trace(raw=f"{reason} That counts as giving up."))
            return Decision(Unreadable("", reason))
        if isinstance(answer, Lost):
            return Decision(answer)
        if isinstance(answer, TooLong):
            reason = (
                f"The model's context cannot hold one view and a reply of {settings.reply_tokens:,}"
                f" tokens. Enlarge it, lower max_tokens or use style=compact. {answer.reason}"
            )
            return Decision(Lost(reason, is_permanent=True))
        trace = Trace(
            prompt=conversation.messages[-1]["content"],
            raw=answer.text,
            latency_ms=round(answer.latency_ms, 1),
            prompt_tokens=answer.prompt_tokens,
            completion_tokens=answer.completion_tokens,
            reasoning_tokens=answer.reasoning_tokens,
            cached_tokens=answer.cached_tokens,
            cost=answer.cost,
            model=answer.model,
            finish="cut_off" if answer.is_cut_off else "refused" if answer.is_refusal else None,
            is_fresh_start=conversation.is_fresh,
        )
        conversation.hear(trace)
        move = self._move(answer)
        return Decision(
            without_nulls(move, conversation.schema) if conversation.schema else move, trace
        )

    def _move(self, reply: Reply) -> Any:
        if reply.is_cut_off:
            # Half a move can read as another one: `check 1` for `check 12`.
            most = self.settings.reply_tokens
            reason = f"The reply was cut off. It may have {most:,} tokens at most."
            return Unreadable(without_thinking(reply.text).rpartition("\n")[2], reason)
        if reply.is_refusal:
            return Unreadable(without_thinking(reply.text), "The model declined to answer.")
        return move_in(reply.text, self.game)
