"""The tasks, as data."""

from dataclasses import dataclass

from longgame.games.ad_fraud.model import SCHEME_NAMES, SCHEMES, SchemeName

ACTIONS_PER_ARRIVAL = 2
MASKS_PER_PROPOSAL = 3


@dataclass(frozen=True)
class Anchors:
    """Mean review scores in solo play, from `scripts/measure_anchors.py`."""

    constant: float
    """That of the best constant policy: a grader score of 0."""
    bayes: float
    """That of the Bayes reviewer: a grader score of 1."""


@dataclass(frozen=True)
class Task:
    summary: str
    ads: int
    budget: int
    experts: int
    """How many ads can be escalated."""
    mix: tuple[float, float, float, float]
    """The chances that an ad outside any ring is legit, gray, crude fraud or sly fraud."""
    rounds: int
    arrivals: int
    """New ads in each round of a match, the Fraudster's among them."""
    proposals: int
    anchors: Anchors
    ring_chance: float = 0.0
    """For each reseller."""
    shape_chances: tuple[float, float, float] = (0.4, 0.3, 0.3)
    """Of a clique, a chain, and a hub with spokes."""
    unseen_wording: bool = False
    on_file: int = 0
    """If any, tools return prose with no label, and a starting ad has this many kinds of it."""
    held_out: bool = False
    """Set for an episode whose seed is held out, so that its prose may use every phrasing."""

    @property
    def has_documents(self) -> bool:
        return self.on_file > 0

    @property
    def match_budget(self) -> int:
        return self.budget + ACTIONS_PER_ARRIVAL * self.rounds * self.arrivals

    @property
    def turn_cap(self) -> int:
        """The Investigator's actions in each round but the last, which has all that are left."""
        return self.match_budget // self.rounds

    @property
    def ends_to_see(self) -> int:
        """How many ads of a pair a tool must check, to show whether they share its token."""
        return 2 if self.has_documents else 1

    @property
    def masks(self) -> int:
        return MASKS_PER_PROPOSAL * self.proposals

    @property
    def schemes(self) -> tuple[SchemeName, ...]:
        """The Fraudster's choice, most severe first."""
        return tuple(name for name in SCHEME_NAMES if self.mix[SCHEMES[name].profile])


TASKS = {
    "triage": Task(
        "Five ads, crude fraud, and time to check them all.",
        ads=5,
        budget=25,
        experts=0,
        mix=(0.75, 0.0, 0.25, 0.0),
        rounds=4,
        arrivals=2,
        proposals=2,
        anchors=Anchors(-0.252, 0.538),
    ),
    "sophisticated": Task(
        "Twelve ads, with sly fraud, gray cases and two experts to escalate to.",
        ads=12,
        budget=30,
        experts=2,
        mix=(0.62, 0.13, 0.08, 0.17),
        rounds=4,
        arrivals=3,
        proposals=3,
        anchors=Anchors(-0.860, 0.900),
    ),
    "networks": Task(
        "Twenty ads from four resellers, some of which hide a ring.",
        ads=20,
        budget=35,
        experts=2,
        mix=(0.82, 0.08, 0.03, 0.07),
        rounds=5,
        arrivals=3,
        proposals=4,
        anchors=Anchors(-2.033, 3.552),
        ring_chance=0.35,
    ),
    "networks_unseen": Task(
        "Held out: twenty-five ads in new words, sparser rings, and a smaller budget.",
        ads=25,
        budget=30,
        experts=3,
        mix=(0.8, 0.1, 0.02, 0.08),
        rounds=5,
        arrivals=3,
        proposals=5,
        anchors=Anchors(-2.508, 3.336),
        ring_chance=0.35,
        shape_chances=(0.2, 0.4, 0.4),
        unseen_wording=True,
    ),
    "dossiers": Task(
        "Twenty ads whose tools return unlabelled documents, to be read against a handbook.",
        ads=20,
        budget=38,
        experts=2,
        mix=(0.58, 0.12, 0.08, 0.22),
        rounds=3,
        arrivals=3,
        proposals=3,
        anchors=Anchors(-2.027, 1.540),
        on_file=3,
    ),
    "dossier_networks": Task(
        "Thirty ads with documents, where rings show only as identifiers that recur.",
        ads=30,
        budget=56,
        experts=2,
        mix=(0.66, 0.08, 0.07, 0.19),
        rounds=3,
        arrivals=2,
        proposals=2,
        anchors=Anchors(-1.482, 3.773),
        ring_chance=0.25,
        on_file=4,
    ),
}
