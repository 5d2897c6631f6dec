"""The home page's claims. A record gives each its figures, and without one it is left out."""

from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlencode

from longgame.core.intervals import Estimate
from longgame.core.ui import Claim
from longgame.serve.arena.game_pages import GamePages
from longgame.serve.arena.ladders import recorded_ladders
from longgame.serve.arena.runs import RunView
from longgame.serve.arena.site import Site, figure
from longgame.train.folder import EVALUATION


@dataclass(frozen=True)
class Proof:
    pages: GamePages
    claim: str
    evidence: str
    source: str
    link: str


def proofs(site: Site) -> list[Proof]:
    finders = {"audit": _audited, "ladder": _ranked, "training": _trained}
    found = []
    for pages in site.games.values():
        firsts = [next(finders[c.evidence](site, pages, c), None) for c in pages.ui.claims]
        found += [*filter(None, firsts), *_caught(site, pages)]
    return found


def _proof(
    pages: GamePages, claim: str, evidence: str, page: str, at: str = "", **query: str
) -> Proof:
    return Proof(pages, claim, evidence, page, f"{pages.path}/{page}?{urlencode(query)}#{at}")


def _audited(site: Site, pages: GamePages, claim: Claim) -> Iterator[Proof]:
    for entry in site.results.audits(pages.name)[:1]:
        for check in entry.content.checks:
            if entry.is_shipped and check.id == claim.subject and check.status == "pass":
                yield _proof(
                    pages, claim.text, check.evidence[0], "audit", check.id, source=entry.id
                )


def _caught(site: Site, pages: GamePages) -> Iterator[Proof]:
    """A check that cannot fail is worth nothing, so the audits that did fail are shown too."""
    for entry in site.results.audits(pages.name):
        faults = [check for check in entry.content.checks if check.episodes]
        if entry.is_shipped and entry.content.target == pages.name and faults:
            claim = "The audit can fail: it catches this game's published reward."
            yield _proof(
                pages, claim, faults[0].evidence[0], "audit", faults[0].id, source=entry.id
            )


def _ranked(site: Site, pages: GamePages, claim: Claim) -> Iterator[Proof]:
    """A row that lost episodes proves nothing: those that are left need not be a fair sample."""
    for entry in recorded_ladders(site, pages):
        task = entry.content.rows[-1].task
        whole = (row for row in entry.content.rows if row.task == task and not row.lost)
        rows = {row.agent: row.objective for row in whole}
        own, rival = rows.get(claim.subject), rows.get(claim.rival)
        if entry.is_shipped and own and rival and own.low > rival.high:
            evidence = (
                f"On {entry.content.episodes:,} held-out seeds of {task}, the "
                f"{pages.game.objective} of {claim.subject} is {_interval(own)}, "
                f"and that of {claim.rival} {_interval(rival)}."
            )
            yield _proof(pages, claim.text, evidence, "ladder", source=entry.id, task=task)


def _trained(site: Site, pages: GamePages, claim: Claim) -> Iterator[Proof]:
    """A run's last model beside its first."""
    for run in (RunView(entry) for entry in site.results.runs(pages.name) if entry.is_shipped):
        facts = run.facts()
        if rows := [row for row in facts["compared"] if row["decoding"] == "greedy"]:
            before, after = "untrained", "after training"
        else:
            rows = run.of_kind(EVALUATION)
            before, after = "at its first evaluation", "at its last"
        ends = [Estimate(**row["objective"]) for row in rows[:1] + rows[-1:]]
        if ends and ends[1].low > ends[0].high:
            evidence = (
                f"Its held-out {pages.game.objective} is {_interval(ends[0])} {before}, and "
                f"{_interval(ends[1])} {after}. The run took "
                f"{facts['cpu_seconds'] / 60:,.0f} CPU minutes."
            )
            yield _proof(pages, claim.text, evidence, "training", run=run.entry.id)


def _interval(estimate: Estimate) -> str:
    return f"{figure(estimate.mean)} ({figure(estimate.low)} to {figure(estimate.high)})"
