"""Ad-fraud review: a Fraudster, an Investigator on a budget, and an Auditor, on one queue."""

from longgame.games.ad_fraud.game import AdFraud

__all__ = ["AdFraud"]
