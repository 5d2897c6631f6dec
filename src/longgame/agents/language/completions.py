"""A chat completion, as the OpenAI-compatible servers variously write it."""

from typing import Annotated, Any

from pydantic import AliasPath, BaseModel, BeforeValidator, Field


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

    @property
    def text(self) -> str:
        thinking, said = self.reasoning or self.reasoning_content, self.content or self.refusal
        text = f"<think>{thinking}</think>\n{said}" if thinking else said
        # JSON can spell half a character, which no file or request could hold.
        return text.encode(errors="backslashreplace").decode()


class Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    itemised_reasoning: int | None = Field(
        None, validation_alias=AliasPath("completion_tokens_details", "reasoning_tokens")
    )
    itemised_cached: int | None = Field(
        None, validation_alias=AliasPath("prompt_tokens_details", "cached_tokens")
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
    choices: Annotated[list[Choice], Field(min_length=1)]
    model: str | None = None
    usage: Annotated[Usage, BeforeValidator(lambda given: given or {})] = Usage()
