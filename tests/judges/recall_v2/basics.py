"""The integer arithmetic and hashing that the other modules share."""

from math import isqrt
from pathlib import Path
from typing import Any

from Crypto.Hash import keccak as _keccak

REPOSITORY = Path(__file__).resolve().parents[3]

Json = dict[str, Any]


def keccak(data: bytes) -> bytes:
    return _keccak.new(digest_bits=256, data=data).digest()


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def trunc_div(a: int, b: int) -> int:
    quotient = abs(a) // abs(b)
    return quotient if (a < 0) == (b < 0) else -quotient


def share(a: int, b: int) -> int:
    return trunc_div(1024 * a, b) if b else 0


def contrast(a: int, b: int) -> int:
    return share(a - b, a + b)


def mean_and_deviation(values: list[int]) -> tuple[int, int]:
    mean = trunc_div(sum(values), len(values))
    return mean, isqrt(max(0, sum(value**2 for value in values) // len(values) - mean**2))


def within(value: int, limit: int) -> int:
    return max(-limit, min(limit, value))
