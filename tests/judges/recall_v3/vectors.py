"""A second implementation of recall-v3, written from docs/ alone, that computes its test vectors.

Recomputes every expected value in fixtures/recall-v3/ and exits 1 if any differs. It is only a
check on the manual for as long as nobody changes it by looking at the Rust source.
"""

import sys
from pathlib import Path

# Whatever the rules leave unchanged comes from the judge of recall-v2.
sys.path.append(str(Path(__file__).resolve().parents[1] / "recall_v2"))

import answer  # noqa: F401 (registers its reading)
from new_gates import gates
from parts import Ranker, upgrade
from recompute import Rules, main
from said import Memory

RULES = Rules("v3", Memory, Ranker, gates, upgrade)

if __name__ == "__main__":
    sys.exit(main(RULES, __doc__))
