"""A chat completion, as the OpenAI-compatible servers variously write it."""

import json
import re
from typing import Annotated, Any

from pydantic import AliasPath, BaseModel, BeforeValidator, Field, ValidationError

from longgame.agents.language import tools
from longgame.agents.language.replies import without_thinking
from longgame.agents.language.transport import Response
from longgame.core.episode import Json

_CUT_OFF = ("length", "max_tokens", "model_length", "model_context_window_exceeded", "repetition")
_OWN_ENDING = re.compile(r"^$|stop|eos|end|tool|function|refusal|complete", re.I)
_OUT_OF_TOKENS = "max_tokens or model output limit was reached"
_EMPTY_THINKING = re.compile(r"</?think(ing)?>|\[/?THINK\]|\s")


def _as_text(content: Any) -> Any:
    if isinstance(content, list):
        return "".join(str(part.get("text", "")) for part in content if isinstance(part, dict))
    return content or ""


_Text = Annotated[str, BeforeValidator(_as_text)]
_Amount = Annotated[
    Annotated[float, Field(allow_inf_nan=False)] | None,
    BeforeValidator(lambda given: given if isinstance(given, int | float) else None),
]


class _Message(BaseModel):
    content: _Text = ""
    refusal: _Text = ""
    reasoning: _Text = ""
    reasoning_content: _Text = ""
    reasoning_details: Any = None
    tool_calls: list[Json] | None = None
    function_call: Json | None = None

    @property
    def calls(self) -> list[Json]:
        calls = [call.get("function") for call in self.tool_calls or []] or [self.function_call]
        return [call for call in calls if isinstance(call, dict)]


class _Choice(BaseModel):
    message: _Message
    finish_reason: Annotated[str, BeforeValidator(lambda given: given or "")] = ""


class Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    itemised_reasoning: int | None = Field(
        default=None, validation_alias=AliasPath("completion_tokens_details", "reasoning_tokens")
    )
    itemised_cached: int | None = Field(
        default=None, validation_alias=AliasPath("prompt_tokens_details", "cached_tokens")
    )
    reasoning_tokens: int | None = None
    """SGLang's name."""
    prompt_cache_hit_tokens: int | None = None
    """DeepSeek's name."""
    cost: _Amount = None
    """What OpenRouter charged."""

    @property
    def written(self) -> int | None:
        return (
            self.completion_tokens + self._unlisted if self.completion_tokens is not None else None
        )

    @property
    def reasoning(self) -> int | None:
        return self._unlisted or self.reasoning_tokens or self.itemised_reasoning

    @property
    def cached(self) -> int | None:
        return self.prompt_cache_hit_tokens or self.itemised_cached

    @property
    def _unlisted(self) -> int:
        """Gemini bills its thinking, and counts it in the total alone."""
        if self.prompt_tokens is None or self.completion_tokens is None:
            return 0
        return max(0, (self.total_tokens or 0) - self.prompt_tokens - self.completion_tokens)


class Completion(BaseModel):
    choices: Annotated[list[_Choice], Field(min_length=1)]
    model: str | None = None
    usage: Annotated[Usage, BeforeValidator(lambda given: given or {})] = Usage()

    @property
    def is_cut_off(self) -> bool:
        return self.choices[0].finish_reason.lower() in _CUT_OFF

    @property
    def is_refusal(self) -> bool:
        return bool(self.choices[0].message.refusal) or self.choices[0].finish_reason == "refusal"

    @property
    def has_calls(self) -> bool:
        return bool(self.choices[0].message.calls)

    @property
    def has_thought(self) -> bool:
        said = self.choices[0].message
        inline = said.content.replace(without_thinking(said.content), "", 1)
        thinking = _EMPTY_THINKING.sub("", said.reasoning + said.reasoning_content + inline)
        return bool(thinking or self.usage.reasoning)

    def text(self, has_tools: bool = False) -> str:
        """The whole reply as one text, which is all that a record keeps of it."""
        said, back = self.choices[0].message, self._to_send_back() if has_tools else {}
        thinking = "" if "reasoning_content" in back else said.reasoning or said.reasoning_content
        lines = [thinking and f"<think>{thinking}</think>", said.content or said.refusal]
        for call in said.calls:
            given = call.get("arguments") or {}
            parsed = tools.as_object(given)
            lines.append(tools.written(str(call.get("name")), given if parsed is None else parsed))
        text = "\n".join(filter(None, lines)).replace(tools.SENT_BACK, "\n< sent_back>")
        text += tools.SENT_BACK + json.dumps(back) if back else ""
        # JSON can spell half a character, which no file or request could hold.
        return text.encode(errors="backslashreplace").decode()

    def _to_send_back(self) -> Json:
        """With tools, a history needs Gemini's signatures and DeepSeek's thinking."""
        said, names = self.choices[0].message, {"reasoning_content"}
        match said.tool_calls:
            # Servers refuse a history with a broken call in it, so that one is kept as text.
            case [{"id": str(), "function": {"name": tools.PLAY, "arguments": str(arguments)}}]:
                if tools.as_object(arguments) and not self.is_cut_off:
                    names |= {"tool_calls", "reasoning_details"}
        return {name: value for name, value in said.model_dump(include=names).items() if value}


def completion_in(response: Response) -> Completion | None:
    """The model's own reply. None if there is none, or if the provider ended it."""
    data = response.data
    if response.status == 400 and _OUT_OF_TOKENS in response.text:
        data = {"choices": [{"message": {}, "finish_reason": "length"}]}
    elif response.status == 400 and "tool_use_failed" in response.text:
        # Groq refuses a broken call, which is the model's own doing.
        data = {"choices": [{"message": {"content": "<tool_call></tool_call>"}}]}
    elif response.status != 200 or response.was_filtered:
        return None
    try:
        completion = Completion.model_validate(data)
    except ValidationError:
        return None
    is_own = completion.is_cut_off or _OWN_ENDING.search(completion.choices[0].finish_reason)
    return completion if is_own or "malformed_function_call" in response.text.lower() else None
