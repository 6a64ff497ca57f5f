"""A second implementation of recall-v2, written from docs/ alone, that computes its test vectors.

Recomputes every expected value in fixtures/recall-v2/ and exits 1 if any differs. It is only a
check on the manual for as long as nobody changes it by looking at the Rust source.
"""

import sys

from gates import gates
from ranker import Ranker
from recompute import Rules, main

from corpus import Memory
from state import convert

if __name__ == "__main__":
    sys.exit(main(Rules("v2", Memory, Ranker, gates, convert), __doc__))
