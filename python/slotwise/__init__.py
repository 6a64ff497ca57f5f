"""Mine, validate and read the CoreTex memory index."""

from . import kit, results
from ._async_memory import AsyncMemory
from ._jobs import Index, Judge, compare, embed, mine, recall, score, validate
from ._memory import Memory
from ._native import VERSION, Corpus, Patch, Probes, Run, State, set_threads, verify
from ._support import Error, InputWarning

__version__ = VERSION

__all__ = [
    "AsyncMemory",
    "Corpus",
    "Error",
    "Index",
    "InputWarning",
    "Judge",
    "Memory",
    "Patch",
    "Probes",
    "Run",
    "State",
    "compare",
    "embed",
    "kit",
    "mine",
    "recall",
    "results",
    "score",
    "set_threads",
    "validate",
    "verify",
]
