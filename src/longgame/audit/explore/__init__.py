"""Reaching an environment's task with no knowledge of it: exploring, learning, and a model."""
