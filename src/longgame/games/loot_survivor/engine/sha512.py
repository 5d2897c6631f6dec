"""SHA-512 (FIPS 180-4) of eight 16-byte messages at once. The names are the standard's."""

import numpy as np
from numpy.typing import NDArray

from longgame.games.loot_survivor.engine.jit import routine, rule
from longgame.games.loot_survivor.engine.simd import Vector, broadcast, load, store
from longgame.games.loot_survivor.engine.tables import lookup

ROUNDS = 80
BLOCK_WORDS = 16
MESSAGE_WORDS = 2

_PRIMES = [n for n in range(2, 410) if all(n % divisor for divisor in range(2, n))]


def _fraction_of_root(number: int, degree: int) -> int:
    """The first 64 bits of the fractional part of a root."""
    root = 0
    for bit in reversed(range(70)):
        if (root | 1 << bit) ** degree <= number << 64 * degree:
            root |= 1 << bit
    return root % 2**64


K = lookup([_fraction_of_root(prime, 3) for prime in _PRIMES], np.uint64)
H = lookup([_fraction_of_root(prime, 2) for prime in _PRIMES[:8]], np.uint64)
PADDING = lookup([0, 0, 1 << 63, *[0] * 12, 64 * MESSAGE_WORDS], np.uint64)


@rule
def _shift(x: Vector, bits: int) -> Vector:
    return x >> broadcast(bits)


@rule
def _rotate(x: Vector, bits: int) -> Vector:
    return _shift(x, bits) | x << broadcast(64 - bits)


@routine
def hash_lanes(w: NDArray[np.uint64]) -> None:
    """Replace the messages in rows 0 and 1 with their digests' first 32 bytes, in rows 0 to 3.

    `w` has a row for each round and a column for each lane.
    """
    for t in range(MESSAGE_WORDS, BLOCK_WORDS):
        store(w, t, broadcast(PADDING[t]))
    a, b, c, d = broadcast(H[0]), broadcast(H[1]), broadcast(H[2]), broadcast(H[3])
    e, f, g, h = broadcast(H[4]), broadcast(H[5]), broadcast(H[6]), broadcast(H[7])
    for t in range(ROUNDS):
        if t >= BLOCK_WORDS:
            far, near = load(w, t - 15), load(w, t - 2)
            sigma0 = _rotate(far, 1) ^ _rotate(far, 8) ^ _shift(far, 7)
            sigma1 = _rotate(near, 19) ^ _rotate(near, 61) ^ _shift(near, 6)
            store(w, t, load(w, t - 16) + sigma0 + load(w, t - 7) + sigma1)
        sum0 = _rotate(a, 28) ^ _rotate(a, 34) ^ _rotate(a, 39)
        sum1 = _rotate(e, 14) ^ _rotate(e, 18) ^ _rotate(e, 41)
        choice = g ^ (e & (f ^ g))
        majority = (a & b) | (c & (a | b))
        t1 = h + broadcast(K[t]) + load(w, t) + choice + sum1
        a, b, c, d, e, f, g, h = t1 + sum0 + majority, a, b, c, d + t1, e, f, g
    store(w, 0, a + broadcast(H[0]))
    store(w, 1, b + broadcast(H[1]))
    store(w, 2, c + broadcast(H[2]))
    store(w, 3, d + broadcast(H[3]))
