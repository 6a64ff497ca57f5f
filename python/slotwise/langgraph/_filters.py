"""The `filter` of a search, as a test of a value."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

from .._support import Error

Test = Callable[[Any], bool]

EQUALITIES = {"$eq": operator.eq, "$ne": operator.ne}
ORDERS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


def fields_test(wanted: Mapping[str, Any]) -> Test:
    """Every field must match. One that is absent counts as None."""
    tests = {name: _test(field) for name, field in wanted.items()}
    return lambda value: (
        isinstance(value, dict) and all(test(value.get(name)) for name, test in tests.items())
    )


def _test(wanted: object) -> Test:
    if isinstance(wanted, Mapping):
        if not any(str(name).startswith("$") for name in wanted):
            return fields_test(wanted)
        tests = [_operator_test(name, operand) for name, operand in wanted.items()]
        return lambda value: all(test(value) for test in tests)
    if isinstance(wanted, list | tuple):
        tests = [_test(item) for item in wanted]
        return lambda value: (
            isinstance(value, list)
            and len(value) == len(tests)
            and all(test(item) for test, item in zip(tests, value, strict=True))
        )
    return lambda value: bool(value == wanted)


def _operator_test(name: str, operand: object) -> Test:
    if name in EQUALITIES:
        return lambda value: bool(EQUALITIES[name](value, operand))
    if name not in ORDERS:
        known = ", ".join([*EQUALITIES, *ORDERS])
        raise Error(f"a filter has no operator {name!r}; there are {known}")
    bound = _number(operand)
    if bound is None:
        raise Error(f"{name} compares numbers, and {operand!r} is not one")
    return lambda value: (number := _number(value)) is not None and ORDERS[name](number, bound)


def _number(value: Any) -> float | None:
    if isinstance(value, int):
        return value
    try:
        return float(value)
    except (TypeError, ValueError):
        return None
