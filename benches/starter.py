"""Fits the built-in state `starter`, and says whether the result is the one that ships.

    cargo build --release -p slotwise -p slotwise-miner --bins --example fit_starter
    python benches/starter.py DATASETS

The fit is exact on any machine. The vectors are not: another processor rounds the model
differently, and then the words differ a little.
"""

import argparse
import sys
from pathlib import Path

from labelled import Datasets

SHIPPED = Path(__file__).parent.parent / "reader/words/starter-v3.txt"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    Datasets.add_flags(parser)
    parser.add_argument("--output", type=Path, help="write the fitted words here")
    flags = parser.parse_args()
    data = Datasets.of(flags)
    shipped, words = SHIPPED.read_text(), data.fit_starter(data.folder)
    if flags.output:
        flags.output.write_text(words)
    if words != shipped:
        sys.exit("the fitted words are not those of the starter that ships")
    print("the fitted words are those of the starter that ships")


if __name__ == "__main__":
    main()
