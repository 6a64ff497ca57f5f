"""A store for LangGraph."""

from importlib.util import find_spec

if find_spec("langgraph") is None:
    raise ModuleNotFoundError(
        "slotwise.langgraph needs LangGraph: pip install 'slotwise[langgraph]'", name="langgraph"
    )

from ._store import SlotwiseStore

__all__ = ["SlotwiseStore"]
