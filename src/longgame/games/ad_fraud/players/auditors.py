"""The rule-based Auditor."""

from functools import lru_cache

from longgame.core import Stream
from longgame.games.ad_fraud.actions import Action, Flag, Pass
from longgame.games.ad_fraud.faults import all_faults
from longgame.games.ad_fraud.view import Dossier

faults_in = lru_cache(maxsize=512)(all_faults)


def reference(view: Dossier, stream: Stream) -> Action:
    """Flag whatever breaks a rule of either track."""
    return next((Flag(*f) for f in faults_in(view.cases) if f not in view.flags), Pass())
