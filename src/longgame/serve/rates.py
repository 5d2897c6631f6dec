"""Limits on how often."""

import time


class Bucket:
    """A token bucket that holds one second's worth."""

    __slots__ = ("_filled_at", "_rate", "_tokens")

    def __init__(self, per_second: float) -> None:
        self._rate = self._tokens = per_second
        self._filled_at = time.monotonic()

    def take(self) -> bool:
        now = time.monotonic()
        self._tokens = min(self._rate, self._tokens + (now - self._filled_at) * self._rate)
        self._filled_at = now
        if self._tokens < 1:
            return False
        self._tokens -= 1
        return True


class Buckets:
    """A bucket for each key. One left alone for a second is full again, and so is forgotten."""

    def __init__(self, per_second: float) -> None:
        self._rate = per_second
        self._recent: dict[str, Bucket] = {}
        self._older: dict[str, Bucket] = {}
        self._turned_at = time.monotonic()

    def take(self, key: str) -> bool:
        if (now := time.monotonic()) > self._turned_at + 1:
            self._older, self._recent, self._turned_at = self._recent, {}, now
        if key not in self._recent:
            self._recent[key] = self._older.get(key) or Bucket(self._rate)
        return self._recent[key].take()
