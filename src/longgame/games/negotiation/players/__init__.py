"""The negotiation's scripted players. `roster` lists them by name."""
