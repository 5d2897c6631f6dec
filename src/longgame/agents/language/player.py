"""An agent that puts each turn to a language model."""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

from longgame.agents.language.conversation import Conversation
from longgame.agents.language.models import Answer, Model, Prompt, TooLong
from longgame.agents.language.replies import move_in, without_thinking
from longgame.agents.language.schemas import reply_schema
from longgame.agents.language.settings import Settings
from longgame.core import Agent, AnyPlayable, Decision, Outcome, Request, Sitting, Trace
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
        # An episode that is lost or left never ends, so its talk must go with its sitting.
        self._talks: WeakKeyDictionary[Sitting, Conversation] = WeakKeyDictionary()

    def decide(self, requests: Sequence[Request]) -> list[Decision]:
        asked = [request for request in requests if self._is_worth_asking(request)]
        for request in asked:
            self._talks[request.sitting].tell(request)
        answers = self._ask(asked)
        too_long = [
            request
            for request in asked
            if isinstance(answers[request.sitting], TooLong)
            and not self._talks[request.sitting].is_fresh
        ]
        for request in too_long:
            self._talks[request.sitting].start_afresh(request)
        answers |= self._ask(too_long)
        return [self._decision(request, answers.get(request.sitting)) for request in requests]

    def end(self, sitting: Sitting, view: Any, outcome: Outcome) -> None:
        self._talks.pop(sitting, None)

    def _is_worth_asking(self, request: Request) -> bool:
        if request.sitting not in self._talks:
            schema = reply_schema(self.game, request.view) if self.is_constrained else None
            self._talks[request.sitting] = Conversation(self.game, self.settings, schema)
        talk = self._talks[request.sitting]
        talk.illegal_in_a_row = talk.illegal_in_a_row + 1 if request.error else 0
        return talk.illegal_in_a_row < self.settings.patience

    def _ask(self, requests: Sequence[Request]) -> dict[Sitting, Answer]:
        talks = {request.sitting: self._talks[request.sitting] for request in requests}
        prompts = [
            Prompt(sitting, talk.messages, sitting.stream.below(SEED_LIMIT), talk.schema)
            for sitting, talk in talks.items()
        ]
        return dict(zip(talks, self.model.complete(prompts) if prompts else [], strict=True))

    def _decision(self, request: Request, answer: Answer | None) -> Decision:
        talk, settings = self._talks[request.sitting], self.settings
        if answer is None:
            reason = f"After {settings.patience} illegal moves in a row, the model is not asked."
            return Decision(Unreadable("", reason))
        if isinstance(answer, Lost):
            return Decision(answer)
        if isinstance(answer, TooLong):
            reason = (
                f"The model's context cannot hold one view and a reply of {settings.reply_tokens:,}"
                f" tokens. Enlarge it, lower max_tokens or use style=compact. {answer.reason}"
            )
            return Decision(Lost(reason, is_permanent=True))
        prompt = talk.messages[-1]["content"]
        talk.hear(answer)
        move = move_in(answer.text, self.game)
        if answer.is_cut_off:
            # Half a move can read as another one: `check 1` for `check 12`.
            reason = f"The reply was cut off. It may have {settings.reply_tokens:,} tokens at most."
            move = Unreadable(without_thinking(answer.text).rpartition("\n")[2], reason)
        trace = Trace(
            prompt=prompt,
            raw=answer.text,
            latency_ms=round(answer.latency_ms, 1),
            prompt_tokens=answer.prompt_tokens,
            completion_tokens=answer.completion_tokens,
        )
        return Decision(move, trace)
