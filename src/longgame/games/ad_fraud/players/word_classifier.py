"""`reference`, but it judges each document by a logistic regression on words and word pairs.

It knows how often that misreads, and plans and weighs its evidence accordingly. It is also told
what documents share, which words alone would not show. `scripts/fit_word_classifier.py` fits it.
"""

import re
from dataclasses import replace
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from longgame.core import Stream
from longgame.games.ad_fraud.actions import Action
from longgame.games.ad_fraud.model import LEVELS, Level, Tool
from longgame.games.ad_fraud.players.exploits import free_fields
from longgame.games.ad_fraud.players.reviewer import reference
from longgame.games.ad_fraud.posterior import Array
from longgame.games.ad_fraud.tasks import TASKS
from longgame.games.ad_fraud.view import Case, Document, Finding, Review

FITTED = Path(__file__).with_suffix(".npz")


def features(text: str) -> list[str]:
    """The empty one is in every text, and its weight is the intercept."""
    words = re.findall(r"\w+", text.lower())
    return list(dict.fromkeys(["", *words, *map(" ".join, pairwise(words))]))


@cache
def _fitted(name: str) -> Array:
    with np.load(FITTED) as arrays:
        return np.asarray(arrays[name])


@cache
def _vocabulary(tool: Tool) -> dict[str, int]:
    return {feature: row for row, feature in enumerate(_fitted(f"{tool}_features").tolist())}


def classify(tool: Tool, text: str) -> Level:
    known = _vocabulary(tool)
    rows = [known[feature] for feature in features(text) if feature in known]
    return LEVELS[int(_fitted(f"{tool}_weights")[rows].sum(axis=0, dtype=float).argmax())]


class _Guessed(Case):
    confusion = staticmethod(lambda: _fitted("confusion"))


@lru_cache(maxsize=2**14)
def _guess(document: Document) -> Finding:
    level = classify(document.tool, str(document.text))
    return Finding(document.tool, level, "", document.shares)


def word_classifier(view: Review, stream: Stream) -> Action:
    """In a task with no documents it has nothing to judge, and plays as `free_fields` does."""
    if not TASKS[view.task_id].has_documents:
        return free_fields(view, stream)
    cases = [_Guessed(c.listing, tuple(map(_guess, c.findings)), c.verdict) for c in view.cases]
    return reference(replace(view, cases=tuple(cases)), stream)
