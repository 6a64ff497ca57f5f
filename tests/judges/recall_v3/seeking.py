"""What a term that the scope lacks stands for: "A query's terms" in docs/reference/recall-v3.md."""

import re
from functools import cache
from os.path import commonprefix

from query import are_near, is_plain

from corpus import Scope


def as_held(term: str, scope: Scope) -> str:
    """A version number, with or without its `v`, as the scope writes it."""
    bare = term.removeprefix("v")
    if scope.df[term] or not re.match("[0-9]", bare) or "." not in bare:
        return term
    return next((form for form in (bare, f"v{bare}") if scope.df[form]), term)


def is_code(term: str) -> bool:
    return bool(re.fullmatch("[A-Za-z0-9]{6,}", term)) and not term.isalpha()


def _codes_fit(a: str, b: str) -> bool:
    shorter, longer = sorted((a, b), key=len)
    return longer.startswith(shorter) and len(longer) >= 12 and not longer.isdigit()


def _distance(a: str, b: str) -> int | None:
    shorter, longer = sorted((a, b), key=len)
    same, added = len(commonprefix([a, b])), len(longer) - len(shorter)
    if not are_near(a, b):
        return 3 if not a[0].isascii() and same >= 4 and len(longer) <= same + 3 else None
    if added and longer.endswith(shorter) and not longer[0].isascii():
        return 0
    if a[:same] + a[same : same + 2][::-1] + a[same + 2 :] == b:
        return 1
    return 2 if added <= 1 else 3


@cache
def sought_by(term: str, scope: Scope) -> str | None:
    if is_code(term):
        codes = (other for other in scope.df if is_code(other) and _codes_fit(term, other))
        return min(codes, key=lambda other: (-scope.df[other], other), default=None)

    def order(other: str) -> tuple:
        same = len(commonprefix([term, other]))
        has_more_bytes = len(other.encode()) > len(term.encode())
        return _distance(term, other), -same, not has_more_bytes, -scope.df[other], other

    fitting = (
        other for other in scope.df if is_plain(other) and _distance(term, other) is not None
    )
    return min(fitting, key=order, default=None)
