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


class StagedSettings(Settings):
    """Of a trainer that can build on another recipe's run, which it finds in `folder.first`."""

    first: dict[str, bool | int | float | str] = Field(default_factory=dict)
    """A `recipe` to train first, with any settings."""

    def require_follows(self, recipe: str, first: Settings) -> None:
        """Refuse a first recipe that is of no use. `--show` calls it, so it must be quick."""

    def preflight(self) -> None:
        """Refuse now what would otherwise be refused only once the first recipe is trained."""
