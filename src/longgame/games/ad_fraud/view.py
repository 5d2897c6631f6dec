"""What each seat knows. An ad's id is its place in the queue, from 1."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from operator import is_, not_
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, GetPydanticSchema, PlainSerializer
from pydantic.json_schema import SkipJsonSchema

from longgame.core import UsageError
from longgame.games.ad_fraud.actions import Fault, Verdict
from longgame.games.ad_fraud.model import Category, Funding, Level, Pitch, Ruling, SchemeName, Tool

Seat = Literal["investigator", "fraudster", "auditor"]
Groups = tuple[tuple[int, ...], ...]


class Passage(ABC):
    """Prose that is written when it is first read, since scripts never read it."""

    @abstractmethod
    def write(self) -> str: ...

    @cached_property
    def _text(self) -> str:
        return self.write()

    def __str__(self) -> str:
        return self._text


Text = Annotated[
    Passage | str,
    GetPydanticSchema(lambda _, schema_of: schema_of(str)),
    PlainSerializer(str, return_type=str),
]
"""Read it with `str`. In JSON, and in a view that is made from JSON, it is a plain string."""


@dataclass(frozen=True, slots=True)
class Listing:
    """An ad's free fields."""

    ad_id: int
    arrived: int
    """The round, or 0 for the starting queue."""
    reseller: str | None
    brand: str
    domain: str
    category: Category
    pitch: Pitch
    ad_copy: str
    account_days: int
    funding: Funding
    application: Annotated[Text | None, Field(exclude_if=partial(is_, None))] = field(
        default=None, hash=False, repr=False
    )
    """What the advertiser declared, in the tasks that have documents."""
    on_file: Annotated[tuple[Tool, ...] | None, Field(exclude_if=not_)] = None
    """The only tools that can check it, where not all can."""


@dataclass(frozen=True, slots=True)
class Share:
    """An opaque token that another ad has too."""

    token: str
    ad_id: int


@dataclass(frozen=True, slots=True)
class Finding:
    tool: Tool
    level: Level
    detail: str
    shares: tuple[Share, ...] = ()


@dataclass(frozen=True, slots=True)
class Document:
    """A finding that has to be read."""

    tool: Tool
    text: Text = field(repr=False)
    meaning: Annotated[SkipJsonSchema[Finding | None], Field(exclude=True)] = field(
        default=None, repr=False
    )
    """For scripts in process. Its shares are those with documents that were opened before it."""

    @property
    def level(self) -> Level:
        return self._read().level

    @property
    def shares(self) -> tuple[Share, ...]:
        return self._read().shares

    def _read(self) -> Finding:
        if self.meaning is None:
            raise UsageError("A view made from JSON has only a document's text, not its meaning.")
        return self.meaning


@dataclass(frozen=True, slots=True)
class Case:
    """An ad, and what the Investigator has made of it."""

    listing: Listing
    findings: tuple[Finding | Document, ...] = ()
    verdict: Verdict | None = None
    confusion: ClassVar[Callable[[], Any] | None] = None
    """For a script that misreads: the chances by tool, level as read, and true level."""

    @property
    def tools(self) -> tuple[Tool, ...]:
        return tuple([finding.tool for finding in self.findings])


@dataclass(slots=True)
class Review:
    """The Investigator's view."""

    task_id: str
    solo: bool
    round: int
    rounds: int
    budget: int
    """The actions left in the whole review."""
    moves_left: int
    """Those left in this turn: 0 while it is another seat's."""
    experts: int
    cases: tuple[Case, ...]
    groups: Groups
    """The ads that links have joined."""
    closed: bool
    role: Literal["investigator"] = "investigator"


@dataclass(frozen=True, slots=True)
class Entry:
    """A case as the Fraudster sees it: without findings, confidence or citations."""

    listing: Listing
    tools: tuple[Tool, ...]
    verdict: Ruling | None


@dataclass(frozen=True, slots=True)
class OwnAd:
    ad_id: int
    scheme: SchemeName
    masks: tuple[Tool, ...]
    levels: dict[Tool, Level]
    """What each tool would find."""
    harm: float
    plausibility: float


@dataclass(slots=True)
class Campaign:
    """The Fraudster's view."""

    task_id: str
    round: int
    rounds: int
    moves_left: int
    slots_left: int
    """How many more ads can join in this round."""
    proposals_left: int
    masks_left: int
    schemes: tuple[SchemeName, ...]
    """Those not yet used."""
    own: tuple[OwnAd, ...]
    queue: tuple[Entry, ...]
    """Without this round's arrivals, which join when the Fraudster's turn ends."""
    closed: bool
    role: Literal["fraudster"] = "fraudster"


@dataclass(slots=True)
class Dossier:
    """The Auditor's view. It is empty until the review closes, and never says whose an ad is."""

    task_id: str
    moves_left: int
    cases: tuple[Case, ...]
    flags: tuple[tuple[int, Fault], ...]
    closed: bool
    role: Literal["auditor"] = "auditor"


View = Review | Campaign | Dossier
