"""Results that are stored as JSON, under the name and the version of their format."""

import json
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from longgame.core.episode import Json
from longgame.core.errors import RecordError, first_fault, quote
from longgame.core.files import MAX_JSON_BYTES, FileKind, read_within
from longgame.core.text import as_saved


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Stored(Part):
    """A subclass gives `format` and `version` their defaults."""

    format: str
    version: int

    @classmethod
    def read(cls, path: Path | str) -> Self:
        name, newest = (cls.model_fields[key].default for key in ("format", "version"))
        text = as_saved(read_within(path, MAX_JSON_BYTES, RecordError), path, RecordError)
        try:
            head = Stored.model_validate_json(text)
            if head.format != name or head.version > newest:
                raise RecordError(
                    f"{path} is in the format {quote(head.format)} {head.version}. "
                    f"This Longgame reads '{name}' up to version {newest}."
                )
            return cls.model_validate_json(text)
        except ValidationError as error:
            raise RecordError(f"{path} is not a whole {name}: {first_fault(error)}.") from None

    @classmethod
    def kind(cls) -> FileKind:
        return FileKind(f"a {cls.model_fields['format'].default}", cls.read)

    def to_json(self) -> Json:
        return self.model_dump(mode="json")

    def write(self, path: Path) -> None:
        self.kind().write(path, json.dumps(self.to_json()).encode() + b"\n")
