"""S10: "Findable memories" in docs/reference/recall-v2.md. With no shard, the seed is the parent root."""

from collections.abc import Iterator

from basics import keccak
from change import Change
from query import Question
from ranker import Ranker, parse_key
from reading import Reading, reading_type

from corpus import Memory
from state import KEYS


def unfindable(change: Change) -> Iterator[str]:
    for memory in _checked(change):
        for question in _questions(change, memory):
            after = _read(change.after, question, memory)
            if _finds(after, memory) or _gives_way(after, memory):
                continue
            if _finds(_read(change.before, question, memory), memory):
                yield f"{memory.id} is no longer found"


def _checked(change: Change) -> list[Memory]:
    def lot(number: int) -> int:
        return int.from_bytes(keccak(b"findable" + change.patch.parent + number.to_bytes(8))[:8])

    memories, returnable = change.corpus.memories, change.returnable_afterwards()
    drawn = {memories[lot(i) % len(memories)] for i in range(16)}
    touched = _touched(change).intersection(returnable)
    chosen = sorted(touched, key=lambda memory: lot(memories.index(memory)))[:128]
    return [memory for memory in returnable if memory in drawn or memory in chosen]


def _touched(change: Change) -> set[Memory]:
    touched = set(change.memories)
    for index in change.words.keys() & KEYS:
        for ranker in (change.before, change.after):
            key = parse_key(ranker.state[index])
            if key and (memory := change.corpus.named_by(key.member_cell)):
                touched.add(memory)
    for term_hash in change.tokens:
        for scope in change.corpus.scopes.values():
            holders = [memory for memory in scope.memories if term_hash in memory.hashes]
            if len(holders) <= 3:
                touched.update(holders)
    return touched


def _questions(change: Change, memory: Memory) -> Iterator[Question]:
    question_type = reading_type(change.before).question_type
    yield question_type.of_text(memory.text)
    df = change.corpus.scopes[memory.scope].df
    rarest = min(memory.sequence, key=df.__getitem__, default=None)
    if rarest is not None and df[rarest] <= 3:
        yield question_type.of_term(rarest)


def _read(ranker: Ranker, question: Question, memory: Memory) -> Reading:
    return reading_type(ranker)(ranker, question, memory.scope, ())


def _finds(reading: Reading, memory: Memory) -> bool:
    return any(result.text == memory.text for result in reading.results[:3])


def _gives_way(reading: Reading, memory: Memory) -> bool:
    return any(m.text == memory.text and reading.gives_way(m) for m in reading.ranking)
