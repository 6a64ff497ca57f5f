"""Prints table.txt. That table is frozen with recall-v1; this shows where it came from."""

import itertools
import unicodedata

UNICODE_VERSION = "14.0.0"
ALONE = ("CJK ", "HIRAGANA", "KATAKANA", "HANGUL", "BOPOMOFO", "IDEOGRAPHIC")
ZERO_WIDTH_SPACE = "\u200b"


def is_dropped(char: str) -> bool:
    """Accents, variation selectors and invisible formatting leave no trace in a term."""
    invisible = unicodedata.category(char) == "Cf" and char != ZERO_WIDTH_SPACE
    selector = unicodedata.name(char, "").startswith("VARIATION SELECTOR")
    return "\u0300" <= char <= "\u036f" or invisible or selector


def kind(char: str) -> str | None:
    category = unicodedata.category(char)
    if category.startswith("M"):
        return "mark"
    if not category.startswith("L") and category not in ("Nd", "Nl"):
        return None
    return "alone" if unicodedata.name(char, "").startswith(ALONE) else "letter"


def fold(char: str) -> str:
    if unicodedata.name(char, "").startswith("HANGUL SYLLABLE"):
        return char
    if kind(char) is not None:
        char = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", char).casefold())
    return "".join(part for part in char if not is_dropped(part))


def main() -> None:
    if unicodedata.unidata_version != UNICODE_VERSION:
        raise SystemExit(f"needs Unicode {UNICODE_VERSION}, which Python 3.11 has")
    chars = [chr(code) for code in range(0x110000)]
    print(f"# Derived from the Unicode Character Database {UNICODE_VERSION}, (c) Unicode, Inc.")
    for name, group in itertools.groupby(chars, kind):
        run = list(group)
        if name is not None:
            print(f"{name} {ord(run[0]):X} {ord(run[-1]):X}")
    for char in chars:
        if fold(char) != char:
            print("fold", *(f"{ord(part):X}" for part in char + fold(char)))


if __name__ == "__main__":
    main()
