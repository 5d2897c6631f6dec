"""What the crew knows. It keeps the reports, and draws no conclusions from them."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import Field, computed_field

from longgame.games.heist.campaign.city import ALLY_REPUTATION, NOTORIETY, City
from longgame.games.heist.campaign.prose import Claim, write_report

Status = Literal["locked", "open", "done", "lost"]
Ending = Literal["no_jobs_left", "caught", "out_of_time", "gave_up"]


@dataclass(frozen=True)
class Report:
    number: int
    turn: int
    informant: str
    job: str
    claims: Annotated[tuple[Claim, ...], Field(exclude=True)] = field(repr=False)
    """What the text means, for scripts in process. It is in no JSON, prompt or page."""
    city: Annotated[City, Field(exclude=True)] = field(repr=False, hash=False)
    visit: Annotated[int, Field(exclude=True)] = field(repr=False)
    """How many reports this informant has made before."""

    @computed_field  # type: ignore[prop-decorator]
    @cached_property
    def text(self) -> str:
        who = self.informant
        return write_report(self.city, self.number, self.visit, who, self.job, self.claims)


@dataclass(slots=True)
class View:
    city: City
    resources: dict[str, int]
    reputation: dict[str, int]
    status: dict[str, Status]
    favours: int
    step_count: int = 0
    heat: int = 0
    deployed_sector: str | None = None
    bonuses_taken: tuple[str, ...] = ()
    carrying: str | None = None
    """The job whose haul has yet to be got out."""
    crossed: tuple[str, ...] = ()
    banked: dict[str, int] = field(default_factory=dict)
    last_job_ended: int = 0
    known: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The answers still possible, for each question that the crew's own eyes have narrowed."""
    vetted: dict[str, bool] = field(default_factory=dict)
    """Whether an informant is honest, where a favour has shown it."""
    reports: tuple[Report, ...] = ()
    last_event: str = ""
    ending: Ending | None = None

    def copy(self) -> Self:
        return replace(
            self,
            resources=dict(self.resources),
            reputation=dict(self.reputation),
            status=dict(self.status),
            banked=dict(self.banked),
            known=dict(self.known),
            vetted=dict(self.vetted),
        )

    @property
    def turns_left(self) -> int:
        return self.city.max_steps - self.step_count

    @property
    def markup(self) -> int:
        """What is added to the price of every pact."""
        return self.heat + NOTORIETY * len(self.banked)

    def possible(self, question: str) -> tuple[str, ...]:
        return self.known.get(question) or self.city.options[question]

    def is_ally(self, faction: str) -> bool:
        return self.reputation[faction] >= ALLY_REPUTATION

    def has_asked(self, informant: str, job: str) -> bool:
        return any(report.job == job and report.informant == informant for report in self.reports)
