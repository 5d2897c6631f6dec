"""The home page's claims. A record gives each its figures, and without one it is left out."""

from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlencode

from longgame.core.intervals import Estimate
from longgame.core.ui import Claim
from longgame.serve.arena.game_pages import GamePages, Pages
from longgame.serve.arena.ladders import recorded_ladders
from longgame.serve.arena.runs import RunView
from longgame.serve.arena.site import Site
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
                said = check.evidence[0].partition(". ")[0].removesuffix(".") + "."
                yield _proof(pages, claim.text, said, "audit", check.id, source=entry.id)


def _caught(site: Site, pages: GamePages) -> Iterator[Proof]:
    """A check that cannot fail is worth nothing, so the audits that did fail are shown too."""
    for entry in site.results.audits(pages.name):
        faults = [check for check in entry.content.checks if check.status == "fail"]
        if entry.is_shipped and entry.content.target == pages.name and faults:
            claim = "The audit can fail: it catches this game's published reward."
            said = (
                "Under the reward that the game was first published with, the audit finds ways "
                "to be paid well for playing badly. You can replay each of them."
            )
            yield _proof(pages, claim, said, "audit", faults[0].id, source=entry.id)


def _ranked(site: Site, pages: GamePages, claim: Claim) -> Iterator[Proof]:
    """A row that lost episodes proves nothing: those that are left need not be a fair sample."""
    for entry in recorded_ladders(site, pages):
        task = entry.content.rows[-1].task
        whole = (row for row in entry.content.rows if row.task == task and not row.lost)
        rows = {row.agent: row.objective for row in whole}
        own, rival = rows.get(claim.subject), rows.get(claim.rival)
        if entry.is_shipped and own and rival and own.low > rival.high:
            evidence = (
                f"On the same held-out seeds of the task {task}, the {pages.objective} of "
                f"{claim.subject} is {_rounded(own, pages)}, and that of {claim.rival} "
                f"{_rounded(rival, pages)}."
            )
            yield _proof(pages, claim.text, evidence, "ladder", source=entry.id, task=task)


def _trained(site: Site, pages: GamePages, claim: Claim) -> Iterator[Proof]:
    for run in (RunView(entry) for entry in site.results.runs(pages.name) if entry.is_shipped):
        if evidence := what_it_learned(run, pages):
            yield _proof(pages, claim.text, evidence, "training", run=run.entry.id)


def what_it_learned(run: RunView, pages: Pages) -> str | None:
    """A run's last model beside its first, if it is clearly better."""
    rows = run.greedy_rows or run.of_kind(EVALUATION)
    ends = [Estimate(**row["objective"]) for row in rows[:1] + rows[-1:]]
    if not ends or ends[1].low <= ends[0].high:
        return None
    minutes = run.facts()["cpu_seconds"] / 60
    took = f"{minutes / 60:.0f} hours" if minutes >= 120 else f"{minutes:.0f} minutes"
    tasks = " and ".join(rows[-1].get("tasks", ()))
    before = "untrained" if run.greedy_rows else "at its first check"
    return (
        f"On held-out seeds{tasks and ' of '}{tasks}, its {pages.objective} goes from "
        f"{_rounded(ends[0], pages)} {before} to {_rounded(ends[1], pages)}, after {took} of "
        "CPU time."
    )


def _rounded(estimate: Estimate, pages: Pages) -> str:
    """The page behind the claim has the other digits, and the interval."""
    if isinstance(pages, GamePages) and pages.game.binary_objective:
        return f"{100 * estimate.mean:.3g}%"
    digits = 0 if abs(estimate.mean) >= 10 or estimate.mean == 0 else 2
    return f"{estimate.mean:z,.{digits}f}".replace("-", "\N{MINUS SIGN}")
