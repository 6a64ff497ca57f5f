"""Text to pieces, words and terms: "Terms" in docs/reference/recall-v2.md."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from functools import cache
from itertools import groupby, pairwise

from basics import REPOSITORY

# Not snowballstemmer.stemmer(), which prefers any PyStemmer that is installed, even of Snowball 3.
from snowballstemmer.english_stemmer import EnglishStemmer

UNSPACED_LETTERS = [(0x0E01, 0x0E46), (0x0E81, 0x0EC6), (0x1000, 0x103F), (0x1780, 0x17B3)]
FLAG_LETTERS = [(0x1F1E6, 0x1F1FF)]
EMOJI = [(0x2600, 0x27BF), (0x2B50, 0x2B50), (0x1F300, 0x1F3FA), (0x1F400, 0x1FAFF)]
CLITICS = {"s", "t", "d", "m", "re", "ve", "ll"}
APOSTROPHES = {"'", "’"}
LINKS = {"-", "\u2010", "_"} | APOSTROPHES
CASE_BREAK = re.compile(r"(?<=[a-z])[A-Z]|(?<=[A-Z])[A-Z](?=[a-z]{2})")


class Kind(Enum):
    UNSPACED = auto()
    LETTERS = auto()
    EMOJI = auto()


class Tie(IntEnum):
    """From the tightest."""

    CASE = auto()
    LINK = auto()
    DOT = auto()
    NONE = auto()


@dataclass
class Piece:
    text: str
    kind: Kind
    gap: str

    @property
    def is_numeral(self) -> bool:
        return self.text.isascii() and self.text.isdigit()


@dataclass(frozen=True)
class Word:
    text: str
    is_compound: bool = False
    is_character: bool = False
    is_emoji: bool = False
    is_unspaced_pair: bool = False

    @property
    def term(self) -> str:
        return _stem(BASES.get(self.text, self.text))


def _read_table() -> tuple[dict[str, str], dict[str, list[tuple[int, int]]]]:
    folds = {}
    ranges: dict[str, list[tuple[int, int]]] = {"letter": [], "alone": [], "mark": []}
    for line in (REPOSITORY / "reader/unicode/table.txt").read_text("utf-8").splitlines():
        if line.startswith("#"):
            continue
        name, *fields = line.split()
        first, *rest = (int(field, 16) for field in fields)
        if name == "fold":
            folds[chr(first)] = "".join(map(chr, rest))
        else:
            ranges[name].append((first, rest[0]))
    return folds, ranges


def _read_bases() -> dict[str, str]:
    lines = (REPOSITORY / "reader/words/irregular.txt").read_text("utf-8").splitlines()
    return {form: base for base, *forms in map(str.split, lines) for form in forms}


FOLDS, RANGES = _read_table()
BASES = _read_bases()


@cache
def _stem(word: str) -> str:
    return EnglishStemmer().stemWord(word) if re.fullmatch("[a-z]{1,40}", word) else word


@cache
def term_hash(term: str) -> int:
    return int.from_bytes(hashlib.sha256(term.encode()).digest()[:3]) or 1


def _is_in(char: str, ranges: list[tuple[int, int]]) -> bool:
    return any(low <= ord(char) <= high for low, high in ranges)


@cache
def _is_mark(char: str) -> bool:
    return _is_in(char, RANGES["mark"])


@cache
def _kind(char: str) -> Kind | None:
    if _is_in(char, RANGES["alone"] + FLAG_LETTERS):
        return Kind.UNSPACED
    if _is_in(char, RANGES["letter"]):
        return Kind.UNSPACED if _is_in(char, UNSPACED_LETTERS) else Kind.LETTERS
    return Kind.EMOJI if _is_in(char, EMOJI) else None


def _hangul_syllable(first: str, second: str) -> str | None:
    a, b = ord(first), ord(second)
    if 0x1100 <= a <= 0x1112 and 0x1161 <= b <= 0x1175:
        return chr(0xAC00 + ((a - 0x1100) * 21 + b - 0x1161) * 28)
    if 0xAC00 <= a <= 0xD7A3 and (a - 0xAC00) % 28 == 0 and 0x11A8 <= b <= 0x11C2:
        return chr(a + b - 0x11A7)
    return None


def _cut(text: str) -> tuple[list[Piece], str]:
    """The pieces, and the separators after the last one."""
    breaks = {found.start() for found in CASE_BREAK.finditer(text)}
    pieces: list[Piece] = []
    piece, gap = None, ""
    for place, original in enumerate(text):
        if place in breaks:
            piece = None
        for char in FOLDS.get(original, original):
            kind = _kind(char)
            is_unspaced = piece and piece.kind is Kind.UNSPACED
            if piece and is_unspaced and (syllable := _hangul_syllable(piece.text[-1], char)):
                piece.text = piece.text[:-1] + syllable
            elif _is_mark(char):
                if piece and piece.kind is not Kind.EMOJI:
                    piece.text += char
            elif piece and piece.kind is kind is Kind.LETTERS:
                piece.text += char
            elif kind:
                piece, gap = Piece(char, kind, gap), ""
                pieces.append(piece)
            else:
                piece, gap = None, gap + char
    return pieces, gap


def _is_clitic(before: Piece, piece: Piece) -> bool:
    return before.kind is Kind.LETTERS and piece.text in CLITICS and piece.gap in APOSTROPHES


def _tie(before: Piece, piece: Piece) -> Tie:
    if not before.kind is piece.kind is Kind.LETTERS or _is_clitic(before, piece):
        return Tie.NONE
    if not piece.gap:
        return Tie.CASE
    is_thousands = before.is_numeral and piece.is_numeral and len(piece.text) == 3
    if piece.gap in LINKS or (piece.gap == "," and is_thousands):
        return Tie.LINK
    return Tie.DOT if piece.gap in (".", "@") else Tie.NONE


def _kept_symbol(piece: Piece, following: Piece | None, last_gap: str) -> str:
    if piece.kind is not Kind.LETTERS or piece.is_numeral:
        return ""
    gap = following.gap if following else last_gap
    for symbol in ("++", "#"):
        runs_on = following and gap == symbol and not following.is_numeral
        if gap.startswith(symbol) and not runs_on:
            return symbol
    return ""


def _continues_digits(before: Piece, piece: Piece) -> bool:
    is_short_gap = len(piece.gap) <= 2 and set(piece.gap) <= set(" ()-")
    return before.is_numeral and piece.is_numeral and is_short_gap


def _is_unspaced_pair(before: Piece, piece: Piece) -> bool:
    return before.kind is piece.kind is Kind.UNSPACED and not piece.gap


def _compounds(pieces: list[Piece]) -> Iterator[Word]:
    joints = list(pairwise(pieces))
    for tie in (Tie.CASE, Tie.LINK, Tie.DOT):
        for is_tight, group in groupby(joints, lambda joint, tie=tie: _tie(*joint) <= tie):
            run = list(group)
            if is_tight and any(_tie(*joint) is tie for joint in run):
                yield Word(_join(run), is_compound=True)
    for is_digits, group in groupby(joints, lambda joint: _continues_digits(*joint)):
        run = list(group)
        if is_digits and any(_tie(*joint) is Tie.NONE for joint in run) and len(_join(run)) >= 7:
            yield Word(_join(run), is_compound=True)
    for joint in joints:
        if _is_unspaced_pair(*joint):
            yield Word(_join([joint]), is_compound=True, is_unspaced_pair=True)


def _join(run: list[tuple[Piece, Piece]]) -> str:
    rest = (b.gap + b.text if _tie(a, b) is Tie.DOT else b.text for a, b in run)
    return run[0][0].text + "".join(rest)


@cache
def words_of(text: str) -> tuple[Word, ...]:
    pieces, last_gap = _cut(text)
    words = []
    for place, piece in enumerate(pieces):
        before = pieces[place - 1] if place else None
        following = pieces[place + 1] if place + 1 < len(pieces) else None
        if before and _is_clitic(before, piece):
            continue
        is_character = bool(
            (before and _is_unspaced_pair(before, piece))
            or (following and _is_unspaced_pair(piece, following))
        )
        symbol = _kept_symbol(piece, following, last_gap)
        is_emoji = piece.kind is Kind.EMOJI
        words.append(Word(piece.text + symbol, is_character=is_character, is_emoji=is_emoji))
    return (*words, *_compounds(pieces))


def terms_of(text: str) -> list[str]:
    return [word.term for word in words_of(text)]


def sequence_of(text: str) -> list[str]:
    return [word.term for word in words_of(text) if not word.is_compound]
