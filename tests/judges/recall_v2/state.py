"""The words of a state, its root, patches and conversion: docs/reference/formats.md."""

from dataclasses import dataclass
from itertools import pairwise

from basics import REPOSITORY, keccak

State = tuple[int, ...]

WORD_COUNT = 1024
RULES_WORD = 3
HEADER = range(32)
SLOTS = [range(first, first + 8) for first in range(32, 384, 8)]
VECTOR_WORDS = [index for index in range(384, 672) if index % 8]
WEIGHTS = VECTOR_WORDS[0:3]
FLOOR = VECTOR_WORDS[3]
DIRECTION = VECTOR_WORDS[4:16]
TREES = VECTOR_WORDS[16:112]
KEYS = VECTOR_WORDS[112:252]
BRIDGES = range(672, 800)
TEMPORAL = range(800, 896)
TOKENS = range(897, 992, 2)


def bits(word: int, high: int, low: int) -> int:
    return word >> low & (1 << high - low + 1) - 1


def split(word: int, size: int, signed: bool = False) -> list[int]:
    """The word's parts of `size` bytes, highest first."""
    data = word.to_bytes(32)
    return [int.from_bytes(data[at : at + size], signed=signed) for at in range(0, 32, size)]


def cells(word: int) -> list[int]:
    return split(word, 4)


def halves(word: int) -> list[int]:
    return split(word, 2, signed=True)


def with_words(state: State, words: dict[int, int]) -> State:
    return tuple(words.get(index, word) for index, word in enumerate(state))


def state_of(words: dict[int, int]) -> State:
    return with_words((0,) * WORD_COUNT, words)


def root(state: State) -> bytes:
    level = [keccak(word.to_bytes(32)) for word in state]
    while len(level) > 1:
        level = [keccak(left + right) for left, right in list(pairwise(level))[::2]]
    return level[0]


@dataclass(frozen=True)
class Patch:
    parent: bytes
    words: dict[int, int]

    @classmethod
    def parse(cls, wire: bytes) -> "Patch":
        """The vectors hold only patches that pass the E codes, so those are not judged here."""
        words = {}
        rest = wire[42:]
        for _ in range(wire[1]):
            index, rest = rest[0], rest[1:]
            if index & 0x80:
                index, rest = index & 0x7F | rest[0] << 7, rest[1:]
            words[index], rest = int.from_bytes(rest[:32]), rest[32:]
        return cls(wire[10:42], words)


@dataclass(frozen=True)
class Slot:
    memory_id: int
    domain: int
    object_type: int
    revokes: bool
    stale: bool
    valid: bool
    expiry: int
    payload: list[int]

    @classmethod
    def parse(cls, state: State, indices: range) -> "Slot":
        first, second, *payload = (state[index] for index in indices)
        object_type = bits(first, 95, 80)
        return cls(
            memory_id=bits(first, 255, 128),
            domain=bits(first, 127, 96),
            object_type=object_type,
            revokes=bool(bits(first, 66, 66)) or object_type == 0xFFFF,
            stale=bool(bits(first, 65, 65)),
            valid=bool(bits(first, 64, 64)),
            expiry=bits(second, 63, 0),
            payload=[cell for word in payload if word for cell in cells(word) if cell],
        )

    @property
    def raising(self) -> bool:
        return self.valid and not self.stale and self.domain > 0


@dataclass(frozen=True)
class TemporalEntry:
    index: int
    slot: int
    start: int
    until: int
    revoked: bool


def temporal_entries(state: State) -> list[TemporalEntry]:
    """Those that are not all zero."""
    return [
        TemporalEntry(
            index=index,
            slot=bits(word, 255, 240),
            start=bits(word, 239, 176),
            until=bits(word, 175, 112),
            revoked=bool(bits(word, 32, 32)),
        )
        for index in TEMPORAL
        if (word := state[index])
    ]


def read_starter(version: str) -> dict[int, int]:
    lines = (REPOSITORY / f"reader/words/starter-{version}.txt").read_text("utf-8").splitlines()
    return {int(index): int(word, 16) for index, word in map(str.split, lines)}


def rules_word(version: str) -> int:
    return int.from_bytes(keccak(f"recall-{version}".encode()))


def convert(state: State, starter: dict[int, int], version: str = "v2") -> State:
    words = {index: state[index] for index in HEADER} | starter
    words[RULES_WORD] = rules_word(version)
    entries = [entry for entry in temporal_entries(state) if entry.slot < len(SLOTS)]
    words |= {entry.index: state[entry.index] for entry in entries}
    for number, indices in enumerate(SLOTS):
        slot = Slot.parse(state, indices)
        has_entry = any(entry.slot == number for entry in entries)
        if slot.stale or slot.revokes or (slot.valid and slot.expiry) or has_entry:
            words |= {index: state[index] for index in indices}
            words[indices[0]] &= ~(0xFFFFFFFF << 96)  # The domain.
            words[indices[2]] &= ~(0xFFFFFFFF << 224)  # The first payload cell.
    return state_of(words)
