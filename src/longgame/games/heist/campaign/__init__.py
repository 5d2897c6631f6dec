"""The heist as a campaign: a chain of jobs in a generated city, whose informants may be lying."""

from longgame.games.heist.campaign.game import HeistCampaign

__all__ = ["HeistCampaign"]
