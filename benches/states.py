"""Packed states, put together from a starter's words or from the parts of two others."""

from pathlib import Path

from Crypto.Hash import keccak
from labelled import Datasets

STARTERS = Path(__file__).parent.parent / "reader/words"
WORD = 32
WORDS_IN_A_STATE = 1024
HEADER_WORDS = 32

KEY_WORDS = [384 + 8 * key + word for key in range(36) for word in range(1, 8)]
# The words of each part of a `recall-v3` state, as in reader/src/v2/spec.rs and layout.rs.
PARTS = {
    "weights": KEY_WORDS[0:4],
    "floor": KEY_WORDS[4:5],
    "link": KEY_WORDS[5:7],
    "cues": KEY_WORDS[7:48],
    "trees": KEY_WORDS[48:112],
    "keys": KEY_WORDS[112:],
    "tokens": list(range(897, 992, 2)),
    "bridges": list(range(672, 800)),
    "slots": list(range(HEADER_WORDS, 384)),
}


def place(word: int) -> slice:
    return slice(WORD * word, WORD * (word + 1))


def hash_of(rules: str) -> bytes:
    return keccak.new(digest_bits=256, data=rules.encode()).digest()


def pack(data: Datasets, rules: str, words: str, out: Path) -> Path:
    """The state that names these rules, and has these words: an index and its hex on each line."""
    data.run("state", "pack", "starter", "-o", out)
    header = out.read_bytes()[: WORD * HEADER_WORDS]
    if hash_of("recall-v3") not in header:
        raise SystemExit(f"the newest rules of {data.binary} are not recall-v3")
    header = header.replace(hash_of("recall-v3"), hash_of(rules))
    state = bytearray(header.ljust(WORD * WORDS_IN_A_STATE, b"\0"))
    for index, word in map(str.split, words.splitlines()):
        state[place(int(index))] = bytes.fromhex(word[2:])
    out.write_bytes(state)
    return out


def put_back(part: str, starter: bytes, mined: bytes) -> bytes:
    state = bytearray(mined)
    for word in PARTS[part]:
        state[place(word)] = starter[place(word)]
    return bytes(state)
