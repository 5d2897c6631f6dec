"""Records kept in a database: SQLite or PostgreSQL."""

from longgame.core.extras import needing_extra

with needing_extra("serve"):
    from longgame.store.database import StoreError, open_database
    from longgame.store.episodes import EpisodeStore, Finished, SeatResult, Summary

__all__ = ["EpisodeStore", "Finished", "SeatResult", "StoreError", "Summary", "open_database"]
