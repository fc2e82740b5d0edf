"""Reads a number of points as a person types it, such as "1.5", "1,5", "1 1/2", "½" or "−2 points"."""

import re
import unicodedata

LARGEST = 10_000
UNIT = r"(?:points?|pts?|marks?)"  # A pattern for the word that may follow the number.

_LONGEST = 40  # Characters.
_ASCII_FORMS = dict.fromkeys("\u2212\u2010\u2011\u2012\u2013\u2014", "-") | {"\u066b": ".", "\u2044": "/"}
_SIGN_AND_UNIT = re.compile(rf"(?P<sign>[+-]?) ?(?P<number>.*?)(?: ?{UNIT}\.?)?", re.IGNORECASE)
_DECIMAL = re.compile(r"\d+(?:[.,]\d*)?|[.,]\d+")
_FRACTION = re.compile(r"(?:(?P<whole>\d+) )?(?P<above>\d+) ?/ ?(?P<below>\d+)")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
# What a text that is no number may be, each with the rest of a sentence that starts with that text.
_CAUSES = (
    (r".*%", "is a percentage, so type the points themselves, such as 1.5"),
    (r"[\d.,]+e[+-]?\d+", "has an exponent, so write the number out, such as 1000"),
    (r"\d*(?:[.,]\d*){2,}", "has more than one point or comma, so keep only the decimal one, as in 1.5"),
    (r"[\d.,]+(?: [\d.,]+)+", "is more than one number, so type just one, such as 2 or 2.5"),
    (r".*", "is not a number, so type one such as 2, 1.5 or 1/2"),
)


def read_points(text: str) -> float:
    """The number that a text gives. Raises ValueError with one sentence that names the cause and the fix."""
    typed = " ".join(text.split())
    if len(typed) > _LONGEST:
        raise ValueError("This is too long for a number of points, so type just the number, such as 1.5.")
    plain = " ".join("".join(map(_in_ascii, typed)).split())
    if not plain:
        raise ValueError("No points were typed, so type a number, such as 0 or 1.5.")
    parts = _SIGN_AND_UNIT.fullmatch(plain)
    assert parts is not None  # Every part of the pattern is optional.
    size = _size_of(parts["number"], typed)
    if size > LARGEST:
        raise ValueError(f"{typed!r} is too large, so type a number between -{LARGEST} and {LARGEST}.")
    return -size if parts["sign"] == "-" and size else size


def _in_ascii(letter: str) -> str:
    """A digit, sign or fraction of any script in ASCII. NFKC alone would turn "1½" into 11/2, and "2²" into 22."""
    if letter.isdecimal():
        return str(int(letter))
    if unicodedata.category(letter) == "Cf":  # Such as the marks of direction around a number in Hebrew.
        return ""
    form = unicodedata.decomposition(letter)
    if form.startswith("<fraction>"):
        return " " + unicodedata.normalize("NFKC", letter).replace("\u2044", "/")
    if form.startswith("<wide>"):
        return unicodedata.normalize("NFKC", letter)
    return _ASCII_FORMS.get(letter, letter)


def _size_of(number: str, typed: str) -> float:
    """The value of a number that has no sign. `typed` is for the message."""
    if _THOUSANDS.fullmatch(number):
        decimal, whole = float(number.replace(",", ".")), number.replace(",", "")
        raise ValueError(f"{typed!r} can be read in two ways, so type either {decimal:g} or {whole}.")
    if _DECIMAL.fullmatch(number):
        return float(number.replace(",", "."))
    if fraction := _FRACTION.fullmatch(number):
        above, below = int(fraction["above"]), int(fraction["below"])
        if below == 0:
            raise ValueError(f"{typed!r} divides by zero, so type a fraction such as 1/2, or a number such as 0.5.")
        if fraction["whole"] and above >= below:
            raise ValueError(f"{typed!r} has a fraction of 1 or more after a number, so type one number, such as 2.5.")
        return int(fraction["whole"] or 0) + above / below
    cause = next(cause for pattern, cause in _CAUSES if re.fullmatch(pattern, number, re.IGNORECASE))
    raise ValueError(f"{typed!r} {cause}.")
