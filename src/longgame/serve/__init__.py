"""The server: each game over OpenEnv, matches and races over HTTP, and the stored episodes."""

from longgame.core.extras import needing_extra

with needing_extra("serve"):
    from longgame.serve.running import serve

__all__ = ["serve"]
