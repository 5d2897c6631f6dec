"""Games, agents and helpers that several tests share."""
