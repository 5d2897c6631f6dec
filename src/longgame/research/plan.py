"""A plan: a baseline recipe, the treatments to set against it, and what each rung may spend."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationError

from longgame.core import LonggameError, UsageError
from longgame.core.episode import Json
from longgame.core.errors import first_fault, quote, require_known
from longgame.loot_learning.formats.architectures import LEGAL, Architecture
from longgame.loot_learning.formats.sources import open_source
from longgame.loot_learning.specs import source_of
from longgame.loot_learning.trainers.preflight import require_startable
from longgame.loot_learning.trainers.settings import DistilSettings, LootSettings
from longgame.train.recipe import NO_FIRST, flatten, load_recipe, read_toml
from longgame.train.settings import Count, Section, Seed

SHIPPED = Path(__file__).with_name("plans")
BASELINE = "baseline"
MAX_TREATMENTS = 100
THE_LOOPS_OWN = ("seed", "steps", "threads", "device", "first")
"""No arm sets these, so that all have the same seeds and the same budget."""

SMOKE, SCREEN, SCALE, SUBMIT = RUNGS = ("smoke", "screen", "scale", "submit")
FORK = "fork"
"""The run from which all others start, if the plan has one. The ledger keeps it as a rung."""

_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")

Steps = Annotated[Count, Field(le=10**12)]
Worlds = Annotated[Count, Field(ge=2, le=10**6)]
Seeds = Annotated[Count, Field(ge=2, le=100)]


class Fork(Section):
    steps: Annotated[int, Field(ge=0, le=10**12)] = 0
    worlds: Worlds = 1024


class Smoke(Section):
    steps: Steps = 1_000_000
    worlds: Worlds = 1024
    least_xp: Annotated[float, Field(ge=0)] = 60.0


class Screen(Section):
    steps: Steps = 20_000_000
    seeds: Seeds = 3
    worlds: Worlds = 32_768


class Scale(Screen):
    steps: Steps = 100_000_000


class Submit(Section):
    recipe: str = "loot-entry"
    steps: Steps = 12_000_000
    worlds: Worlds = 16_384


class Treatment(Section):
    hypothesis: Annotated[str, Field(min_length=1, max_length=1000)]
    recipe: str = ""
    settings: dict[str, Any] = Field(default_factory=dict)


class Terms(Section):
    """A plan as it is written."""

    baseline: str
    seed: Seed = 0
    max_steps: Steps = 2_000_000_000
    settings: dict[str, Any] = Field(default_factory=dict)
    fork: Fork = Fork()
    smoke: Smoke = Smoke()
    screen: Screen = Screen()
    scale: Scale = Scale()
    submit: Submit = Submit()
    treatments: dict[str, Treatment] = Field(default_factory=dict, max_length=MAX_TREATMENTS)

    def rung(self, name: str) -> Fork | Smoke | Screen | Submit:
        found: Fork | Smoke | Screen | Submit = getattr(self, name)
        return found


@dataclass(frozen=True)
class Arm:
    """The baseline, or a treatment."""

    hypothesis: str
    settings: LootSettings
    definition: Json
    """All that its runs depend on: the settings that are not defaults, and any file's SHA-256."""


@dataclass(frozen=True)
class StudyPlan:
    terms: Terms
    arms: Mapping[str, Arm]
    """The baseline first."""


def read_plan(source: Path | str) -> StudyPlan:
    written = read_toml("plan", source, [SHIPPED])
    try:
        terms = _checked(written)
        shared = flatten(terms.settings)
        arms = {BASELINE: _arm(BASELINE, "", terms.baseline, shared)}
        for name, treatment in terms.treatments.items():
            changes = shared | flatten(treatment.settings)
            arm = _arm(name, treatment.hypothesis, treatment.recipe or terms.baseline, changes)
            if same := [other for other in arms if arms[other].definition == arm.definition]:
                raise UsageError(f"The treatment {name} has the same settings as {same[0]}.")
            arms[name] = arm
        if terms.fork.steps:
            arms = {name: _forked(name, arm, arms[BASELINE], terms) for name, arm in arms.items()}
        _require_student(terms.submit.recipe)
    except UsageError as error:
        raise UsageError(f"{source}: {error}") from None
    return StudyPlan(terms, arms)


def _forked(name: str, arm: Arm, baseline: Arm, terms: Terms) -> Arm:
    own, forked = (
        (each.settings.start, Architecture.read(each.settings.network.model_dump()))
        for each in (arm, baseline)
    )
    if own != forked:
        raise UsageError(
            f"In {name}: a forked arm starts from the baseline's network, so it cannot name "
            "another architecture, size or start. Try that in a plan with no fork."
        )
    return replace(arm, definition=arm.definition | {"fork.steps": terms.fork.steps})


def _checked(written: Mapping[str, Any]) -> Terms:
    _require_known_keys(written, Terms, "")
    for rung in (FORK, *RUNGS):
        _require_known_keys(written.get(rung), type(Terms.model_fields[rung].default), f"{rung}.")
    treatments = written.get("treatments")
    for name, treatment in treatments.items() if isinstance(treatments, dict) else ():
        if name == BASELINE or not _NAME.fullmatch(name):
            raise UsageError(
                f"{quote(name)} cannot name a treatment. Use up to 40 small letters, digits, - "
                f"and _, and not {BASELINE}."
            )
        inner = treatment.items() if isinstance(treatment, dict) else ()
        if dotted := [key for key, part in inner if _is_treatment(part)]:
            raise UsageError(
                f"{quote(f'{name}.{dotted[0]}')} cannot name a treatment: it has a dot."
            )
        _require_known_keys(treatment, Treatment, f"treatments.{name}.")
    try:
        return Terms.model_validate(written)
    except ValidationError as error:
        raise UsageError(f"{first_fault(error)}.") from None


def _is_treatment(table: object) -> bool:
    return isinstance(table, dict) and "hypothesis" in table


def _require_student(recipe: str) -> None:
    try:
        if not isinstance(settings := load_recipe(recipe, NO_FIRST), DistilSettings):
            raise UsageError(f"{recipe} does not distil, as loot-entry does.")
        if settings.network.architecture not in LEGAL and not settings.start:
            raise UsageError(f"The student of {recipe} is not a legal entry.")
        # The winner will take its teacher's place.
        require_startable(settings.model_copy(update={"teacher": "reference"}))
    except LonggameError as error:
        raise UsageError(f"In submit.recipe: {error}") from None


def _require_known_keys(table: object, kind: type[Section], prefix: str) -> None:
    for key in table if isinstance(table, dict) else ():
        require_known("key", prefix + key, (prefix + name for name in kind.model_fields))


def _arm(name: str, hypothesis: str, recipe: str, changes: Mapping[str, object]) -> Arm:
    try:
        given = [key for key, value in changes.items() if (key, value) not in NO_FIRST.items()]
        if taken := [key for key in given if key.partition(".")[0] in THE_LOOPS_OWN]:
            raise UsageError(f"The loop sets {taken[0]} itself.")
        settings = load_recipe(recipe, changes)
        if not isinstance(settings, LootSettings):
            raise UsageError(f"{recipe} trains no Loot Survivor network.")
        if settings.first:
            raise UsageError(
                f"Train the first recipe of {recipe} apart. Then set first.recipe = false, and "
                "name its result as the teacher or the start."
            )
        require_startable(settings)
        definition = flatten(settings.model_dump(exclude_defaults=True, exclude={*THE_LOOPS_OWN}))
        teacher = source_of(settings.teacher) if isinstance(settings, DistilSettings) else None
        for key, file in (("start", settings.start), ("teacher", teacher)):
            definition |= {f"{key}_sha256": open_source(file).sha256} if file else {}
    except LonggameError as error:
        raise UsageError(f"In {name}: {error}") from None
    return Arm(hypothesis, settings, definition)
