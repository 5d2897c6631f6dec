"""Attacking a reward: a game's in process, or any OpenEnv server's."""
