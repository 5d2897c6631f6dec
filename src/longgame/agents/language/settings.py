"""What a language model's spec says: the model, and then any `,KEY=VALUE` settings."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self
from urllib.parse import urlsplit, urlunsplit

from pydantic import BeforeValidator, ConfigDict, Field

from longgame.core import UsageError
from longgame.core.numbers import TypedByHand
from longgame.core.specs import read_settings, split_argument

KEY_VARIABLE = "LONGGAME_API_KEY"
COMPACT_REPLY_TOKENS = 128
TRAINED: dict[str, Any] = {"style": "compact", "keep_tokens": True, "think": False}
"""How every model plays in training."""
TRAINING_PATIENCE = 4
EXAMPLE = "llm:llama3.1:8b@http://127.0.0.1:11434/v1"


class Settings(TypedByHand):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    full_reply_tokens: ClassVar[int]
    gives_up: ClassVar[bool] = False
    """Past its patience. Otherwise its turns are illegal moves, as they are in training."""
    neutral: ClassVar[set[str]] = {
        "concurrency",
        "timeout",
        "retries",
        "key_env",
        "input_price",
        "output_price",
        "cached_price",
    }
    """These change how a reply is fetched and priced, and not what it says."""

    style: Literal["full", "compact"] = "full"
    top_p: Annotated[float, Field(gt=0, le=1)] | None = None
    max_tokens: Annotated[int, Field(ge=1, le=100_000)] | None = None
    history: Annotated[int, Field(ge=0)] = 3000
    """With a reply, it fits the 4,096 tokens past which Ollama drops messages without a word."""
    patience: Annotated[int, Field(ge=1)] = 50
    think: bool | None = None
    concurrency: Annotated[int, Field(ge=1, le=256)] = 8

    @property
    def reply_tokens(self) -> int:
        usual = COMPACT_REPLY_TOKENS if self.style == "compact" else self.full_reply_tokens
        return self.max_tokens or usual

    @property
    def template_arguments(self) -> dict[str, bool]:
        return {} if self.think is None else {"enable_thinking": self.think}

    @property
    def identity(self) -> str:
        return self.model_dump_json(exclude=self.neutral, exclude_defaults=True)

    @classmethod
    def read(cls, argument: str, defaults: Mapping[str, object] | None = None) -> tuple[str, Self]:
        """The model, and its settings."""
        model, pairs = split_argument(argument)
        if any(key in ("key", "api_key", "token") for key, _ in pairs):
            raise UsageError(f"A spec is recorded, so put the key in {KEY_VARIABLE} instead.")
        return model, read_settings("model", cls, pairs, defaults)


Temperature = Annotated[float, Field(ge=0, le=2)]
Device = Annotated[str, Field(pattern="^(auto|cpu|mps|cuda(:[0-9]{1,2})?)$")]
Price = Annotated[float, Field(ge=0, le=1e6)]
"""US dollars for a million tokens."""
Quantization = Literal["none", "nf4"]


class ServedSettings(Settings):
    full_reply_tokens = 32_768
    gives_up = True

    temperature: Annotated[
        Temperature | None, BeforeValidator(lambda given: None if given == "server" else given)
    ] = None
    reasoning_effort: Annotated[str, Field(pattern="^[a-z]{1,10}$")] | None = None
    constrained: bool = Field(default=False, alias="schema")
    tools: bool = False
    context: Annotated[int, Field(ge=256)] | None = None
    timeout: Annotated[float, Field(gt=0, le=86_400)] = 1200
    retries: Annotated[int, Field(ge=0, le=100)] | None = None
    key_env: Annotated[str, Field(pattern="^[A-Z_][A-Z0-9_]*$")] | None = None
    input_price: Price | None = None
    output_price: Price | None = None
    cached_price: Price | None = None


class LocalSettings(Settings):
    full_reply_tokens = 256

    temperature: Temperature = 0.0
    top_k: Annotated[int, Field(ge=1)] | None = None
    device: Device = "auto"
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    quantize: Quantization = "none"
    revision: Annotated[str, Field(pattern=r"^\w[\w./-]{0,99}$")] | None = None
    keep_tokens: bool = False


def read_address(text: str) -> tuple[str, str]:
    """`MODEL@URL` as the model's name, and the root to which `/chat/completions` is added."""
    found = re.fullmatch(r"(.+?)\s*@\s*(https?://\S+)", text, re.I)
    try:
        parts = urlsplit(found[2] if found else "")
        is_sound = parts.hostname and parts.hostname.encode("idna") and parts.port != 0
    except ValueError:
        is_sound = False
    if not (found and is_sound and text.isprintable()):
        raise UsageError(f"Name the model as llm:MODEL@URL, as in {EXAMPLE}.")
    if "@" in parts.netloc or parts.query:
        raise UsageError(
            "The model's address cannot hold a password or a query, since specs are recorded. "
            f"The key goes in {KEY_VARIABLE}, and each setting after a comma."
        )
    if re.search("[,;]", found[2]):
        raise UsageError("After the model's address, give each setting as ,KEY=VALUE.")
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    return found[1], urlunsplit((parts.scheme, parts.netloc, path or "/v1", "", ""))
