"""The scripted players of ad-fraud review."""
