"""The ad-fraud review's pages in the arena."""

from pathlib import Path

from longgame.core.ui import Claim, Component, Page, UIManifest
from longgame.games.ad_fraud import scoring
from longgame.games.ad_fraud.documents.handbook import RULES
from longgame.games.ad_fraud.legality import TOOLS_PER_AD
from longgame.games.ad_fraud.model import LABELS, SCHEMES, SHORT_TOOLS, SUPPORTS
from longgame.games.ad_fraud.tasks import TASKS

_TABLE = [worth for row in scoring.VERDICT_REWARDS.values() for worth in row.values()]
_WITHHELD = {"fraudster": ("payoff", "rejections"), "auditor": ("true_flags", "false_flags")}

UI = UIManifest(
    title="Ad-Fraud Review",
    story=(
        "A queue of ads, and too few actions to check them all. A Fraudster slips more in while "
        "you work, and an Auditor reads your record afterwards."
    ),
    folder=Path(__file__).parent,
    order=3,
    rewards=(
        Component(
            "verdicts",
            f"{min(_TABLE):+.2f} to {max(_TABLE) + scoring.SEVERITY_BONUS:+.2f}",
            "At the end, for each ad: the verdict against the truth. No verdict is an approval.",
        ),
        Component(
            "links",
            f"{scoring.WRONG_LINK:+.2f} or {scoring.RIGHT_LINK:+.2f}",
            "At the end, for each link: whether the ads are in one ring.",
        ),
        Component(
            "provisional",
            "sums to 0",
            "What the end would pay if you stopped here, judged from what you have seen. With "
            "documents, it is the least that the end could pay. The end takes it all back.",
        ),
        Component("investigation", f"{-scoring.INVESTIGATION_COST:.2f}", "Each check."),
        Component(
            "citation",
            f"{-scoring.CITATION_COST:.2f}",
            "A verdict that cites nothing, or a finding that does not support it.",
        ),
        Component(
            "calibration",
            f"a Brier rule, times {scoring.BRIER_WEIGHT}",
            "At the end, for each verdict: how well its confidence matched being right.",
        ),
        Component("invalid", f"{-scoring.INVALID_MOVE_COST:.2f}", "An illegal move, in any seat."),
        Component("payoff", "harm, if plausible", "The Fraudster's, for each ad that goes live."),
        Component(
            "rejections", f"{-scoring.REJECTION_COST:.2f}", "The Fraudster's, for each ad caught."
        ),
        Component("true_flags", f"{scoring.TRUE_FLAG:+.2f}", "The Auditor's, for a planted fault."),
        Component("false_flags", f"{scoring.FALSE_FLAG:+.2f}", "The Auditor's, for a false alarm."),
    ),
    pages=(
        Page(
            "play", "Desk", "Work the queue yourself, and be debriefed against the Bayes reviewer."
        ),
        Page("match", "Auto match", "Three agents around one queue, with every side in sight."),
        Page("training", "Results", "Each role's reward, and how the models were trained."),
    ),
    claims=(
        Claim("The review's score comes from investigating.", "ladder", "reference", "free_fields"),
        Claim("A small language model learns to review ads.", "training"),
    ),
    models={"trained": ("investigator", "fraudster")},
    racers=("random", "heuristic", "reference", "bayes"),
    endings={"investigator_passed": "review ended early"},
    facts={
        "false_flag": scoring.FALSE_FLAG,
        "tools": SHORT_TOOLS,
        "tools_per_ad": TOOLS_PER_AD,
        "supports": SUPPORTS,
        "handbook": {
            tool: [{"name": each.name, "level": each.level, "says": each.says} for each in rules]
            for tool, rules in RULES.items()
        },
        "right_verdicts": {
            name: scoring.RIGHT_VERDICTS[LABELS[scheme.profile]] for name, scheme in SCHEMES.items()
        },
        "proposals": {name: task.proposals for name, task in TASKS.items()},
        "withheld": {
            "table": {"investigator": ("verdicts", "links", "calibration"), **_WITHHELD},
            "published": {"investigator": ("grader", "rationale", "inconsistency"), **_WITHHELD},
        },
    },
)
