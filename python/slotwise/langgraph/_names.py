"""Namespaces, and the scopes that hold them."""

import re
from urllib.parse import quote, unquote

from langgraph.store.base import InvalidNamespaceError, MatchCondition

from .._support import Error

Labels = tuple[str, ...]

SCOPE_BYTES = 512
# The escape itself, and what a scope's name cannot have.
ESCAPED = re.compile(r"[%\s\x00-\x1f\x7f-\x9f]")


def check_labels(labels: Labels) -> None:
    # A string would pass for a tuple of its letters.
    if not isinstance(labels, tuple | list):
        raise InvalidNamespaceError(f"a namespace is a tuple of strings, and not {labels!r}")
    for label in labels:
        if not isinstance(label, str) or not label or re.search("[.\0\ud800-\udfff]", label):
            raise InvalidNamespaceError(
                f"the label {label!r} of {labels!r} must be text that is not empty, "
                "and has no period or NUL"
            )


def scope_of(root: str, labels: Labels) -> str:
    """No label has a period, so no two namespaces have one scope."""
    check_labels(labels)
    scope = ESCAPED.sub(lambda found: quote(found[0]), ".".join([root, *labels]))
    if len(scope.encode()) > SCOPE_BYTES:
        raise InvalidNamespaceError(
            f"the namespace {labels!r} makes a scope's name of over {SCOPE_BYTES} bytes"
        )
    return scope


def labels_of(root: str, scope: str) -> Labels | None:
    """None if the scope is not one that `scope_of` makes."""
    first, *rest = map(unquote, scope.split("."))
    try:
        is_ours = first == root and rest and scope_of(root, tuple(rest)) == scope
    except InvalidNamespaceError:
        return None
    return tuple(rest) if is_ours else None


def meets(labels: Labels, condition: MatchCondition) -> bool:
    """Whether a namespace starts or ends as the condition says. "*" stands for any one label."""
    kind, path = condition
    if kind not in ("prefix", "suffix"):
        raise Error(f"a namespace is matched by its prefix or its suffix, and not by {kind!r}")
    if len(path) > len(labels):
        return False
    part = labels[: len(path)] if kind == "prefix" else labels[len(labels) - len(path) :]
    return all(wanted in ("*", label) for wanted, label in zip(path, part, strict=True))
