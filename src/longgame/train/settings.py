"""What the settings of every trainer have in common."""

import re
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, field_validator

from longgame.core.seeds import read_seed

_THOUSANDS = re.compile(r"\d{1,3}(,\d{3})+")


def _as_people_write(value: Any) -> Any:
    """Take `1e8` and `1,000` for whole numbers."""
    if not isinstance(value, str):
        return value
    try:
        return float(value.replace(",", "") if _THOUSANDS.fullmatch(value) else value)
    except ValueError:
        return value


Count = Annotated[int, BeforeValidator(_as_people_write), Field(ge=1)]
Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0, le=1000)]
Seed = Annotated[int, BeforeValidator(read_seed)]


class Section(BaseModel):
    """A table of a recipe. Each field's docstring is its documentation."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )

    @field_validator("*", mode="before")
    @classmethod
    def _switches_are_not_numbers(cls, value: Any, info: ValidationInfo) -> Any:
        if (
            isinstance(value, bool)
            and cls.model_fields[str(info.field_name)].annotation is not bool
        ):
            raise ValueError("This setting is not a switch")
        return value


class Settings(Section):
    may_change: ClassVar[frozenset[str]] = frozenset()
    """The settings that may differ when a run is resumed."""

    trainer: str
    """Which trainer reads the rest."""
    seed: Seed = 0
    """Decides everything random in the run."""

    @classmethod
    def open_tables(cls) -> list[str]:
        """Those whose keys the recipe chooses."""
        return [name for name, field in cls.model_fields.items() if field.default_factory]

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json") | {"seed": str(self.seed)}
