"""What the settings of every trainer have in common."""

from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, ConfigDict, Field

from longgame.core.numbers import TypedByHand
from longgame.core.seeds import read_seed

Count = Annotated[int, Field(ge=1)]
Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0, le=1000)]
Seed = Annotated[int, BeforeValidator(read_seed)]


class Section(TypedByHand):
    """A table of a recipe. Each field's docstring is its documentation."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )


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
