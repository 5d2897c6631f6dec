"""An ad's application, and the documents that are judged against it."""

from dataclasses import dataclass
from functools import cached_property

from longgame.core import Stream
from longgame.core.grammar import Rota
from longgame.games.ad_fraud.documents import handbook, identifiers
from longgame.games.ad_fraud.documents.handbook import RULES, Declared
from longgame.games.ad_fraud.documents.words import GRAMMAR, Pen, own_name
from longgame.games.ad_fraud.model import Category, Level, Tool
from longgame.games.ad_fraud.rings import RESELLER_SIZE
from longgame.games.ad_fraud.view import Document, Finding, Listing, Passage

ASIDE_CHANCE = 0.6
ALSO_MINOR_CHANCE = 0.3
"""That a document which breaks a serious rule breaks its minor one too."""


@dataclass(frozen=True)
class Application(Passage):
    style: int
    held_out: bool
    brand: str
    category: Category
    product: str
    index: int
    """Its place in the queue."""
    reseller: int | None
    """The seed of the identifiers that its reseller's ads may share."""

    @cached_property
    def declared(self) -> Declared:
        pen = Pen(self.style, "declared", self.held_out)
        return Declared.draw(pen, self.category, self.brand, self.index)

    def write(self) -> str:
        return handbook.application(Pen(self.style, "application", self.held_out), self.declared)


@dataclass(frozen=True)
class Paper(Passage):
    ad: Application
    tool: Tool
    level: Level
    unshared: tuple[int, ...]

    def broken(self) -> list[str]:
        """The names of the rules that it breaks."""
        stream, rules = Stream(self.ad.style, f"broken/{self.tool}"), RULES[self.tool]
        if self.level == "clean":
            return []
        chief = stream.choice([rule for rule in rules if rule.level == self.level])
        minor = "mixed" if stream.random() < ALSO_MINOR_CHANCE else None
        return [rule.name for rule in rules if rule is chief or rule.level == minor]

    def write(self) -> str:
        """A heading, and then a paragraph on each line."""
        ad, tool, broken = self.ad, self.tool, self.broken()

        def pen_for(part: str) -> Pen:
            return Pen(ad.style, f"{tool}/{part}", ad.held_out)

        pen = pen_for("frame")
        heading = pen.write(tool, brand=ad.brand, product=ad.product, firm=ad.declared.firm)
        body = [r.write(pen_for(r.name), ad.declared, r.name in broken) for r in RULES[tool]]
        body = pen.shuffled(*body)
        if pen.random() < ASIDE_CHANCE:
            # By the ad's place alone, so that neighbours differ, whoever made them.
            rota = Rota(0, tool, ad.index)
            aside = GRAMMAR.write(f"{tool}_aside", rota, held_out=ad.held_out)
            body.insert(pen.between(1, len(body)), aside)
        if ad.reseller is not None and tool in identifiers.KINDS:
            place = ad.index % RESELLER_SIZE
            names = identifiers.named(pen, ad.reseller, tool, place, self.unshared)
            body.append(pen.write(f"{tool}_marks", **dict(zip("abcd", names, strict=True))))
        return "\n".join([heading, *body])


def brand(words: Stream, index: int) -> str:
    return "".join(own_name(words, index, "brand_start", "brand_end"))


def issue(listing: Listing, meaning: Finding, unshared: tuple[int, ...] = ()) -> Document:
    """`unshared` are the ads whose document of this kind is open, and has nothing in common."""
    assert isinstance(listing.application, Application)
    places = tuple([(ad_id - 1) % RESELLER_SIZE for ad_id in unshared])
    paper = Paper(listing.application, meaning.tool, meaning.level, places)
    return Document(meaning.tool, paper, meaning)


def explained(document: Document) -> dict[str, object]:
    """A document's meaning as JSON data, for the outcome. Empty lists are left out."""
    assert isinstance(document.text, Paper)
    shares = [share.ad_id for share in document.shares]
    parts = {"level": document.level, "broken": document.text.broken(), "shares": shares}
    return {name: part for name, part in parts.items() if part}
