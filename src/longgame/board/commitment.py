"""The promise, made before any entry, of which banks will decide the result."""

import hashlib
from collections.abc import Iterable


def commitment_of(seeds: Iterable[int], salt: str) -> str:
    """As in the 2026 competition: the seeds in scoring order, and the salt as it is written."""
    return hashlib.sha256(
        f"{','.join(map(str, seeds))}|{salt}".encode(errors="surrogatepass")
    ).hexdigest()
