"""Orders answers so that like ones are neighbours, which lets a grader give one judgement several times in a row.

Texts are compared by TF-IDF over runs of characters, so it works alike for code and for prose in any script.
"""

import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_HEAD, _TAIL = 1500, 500  # The characters of a long text that are compared.
_GRAM_LENGTHS = (2, 4)  # Two characters are about a word of Chinese, and four a stem of English.
_GRAM_BITS = 22
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # Multiplying by it spreads any difference into the highest bits.
_DIMENSIONS = 1024
_FEW = 3  # A run that this many other texts hold has half of its weight.
# Vectors hold whole numbers and have this length, so float32 multiplies them exactly, on any number of threads.
_LENGTH = 2048
_MOST_AT_ONCE = 12_000  # Distinct texts. Their table of likeness takes two bytes for each pair.
_ROWS_AT_ONCE = 500


def side_by_side(texts: Sequence[str]) -> list[int]:
    """The texts' indices, starting at 0, each followed by that of the most alike text left. Ties go to the lowest."""
    copies: dict[str, list[int]] = {}
    for index, text in enumerate(texts):
        copies.setdefault(_excerpt(text), []).append(index)
    distinct = list(copies)
    order = []
    for start in range(0, len(distinct), _MOST_AT_ONCE):
        batch = distinct[start : start + _MOST_AT_ONCE]
        for position in _chain(_likeness(_vectors(batch))):
            order += copies[batch[position]]
    return order


def _excerpt(text: str) -> str:
    """The part of a text that is compared, without differences of case and spacing."""
    if len(text) > _HEAD + _TAIL:
        text = f"{text[:_HEAD]} {text[-_TAIL:]}"
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())[: _HEAD + _TAIL]


def _grams(text: str) -> tuple[NDArray[np.int32], NDArray[np.uint16]]:
    """A number for each distinct run of characters in a text, and how often that run occurs."""
    letters = np.frombuffer(f" {text} ".encode("utf-32-le", "surrogatepass"), "<u4").astype(np.uint64)
    runs, wanted = letters * _MIXER, []
    for length in range(2, max(_GRAM_LENGTHS) + 1):
        runs = (runs[:-1] ^ letters[length - 1 :]) * _MIXER
        if length in _GRAM_LENGTHS:
            wanted.append(runs)
    numbers = (np.concatenate(wanted) >> np.uint64(64 - _GRAM_BITS)).astype(np.int32)
    grams, counts = np.unique(numbers, return_counts=True)
    return grams, counts.astype(np.uint16)


def _vectors(texts: list[str]) -> NDArray[np.float32]:
    """Each text's TF-IDF, folded into few dimensions. Runs that share one get random signs, and so mostly cancel."""
    counted = [_grams(text) for text in texts]
    holders = np.zeros(1 << _GRAM_BITS, np.uint16)
    for grams, _ in counted:
        holders[grams] += 1
    others = np.arange(len(texts))  # How many other texts may hold a run.
    # A run that no other text has links nothing, and one that very few have is mostly chance.
    weight_by_others = np.log((len(texts) + 1) / (others + 1)) * others / (others + _FEW)
    vectors = np.zeros((len(texts), _DIMENSIONS), np.float32)
    for row, (grams, counts) in enumerate(counted):
        signs = np.where(grams & _DIMENSIONS, 1, -1)
        weights = signs * np.sqrt(counts) * weight_by_others[holders[grams] - 1]
        vector = np.bincount(grams % _DIMENSIONS, weights, _DIMENSIONS)
        if length := np.sqrt(np.square(vector).sum()):
            vectors[row] = np.rint(vector * (_LENGTH / length))
    return vectors


def _likeness(vectors: NDArray[np.float32]) -> NDArray[np.int16]:
    """The cosine of each pair of vectors, in steps of 1 / 16,384."""
    table = np.empty((len(vectors), len(vectors)), np.int16)
    for start in range(0, len(vectors), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        table[rows, start:] = vectors[rows] @ vectors[start:].T * (2**14 / _LENGTH**2)
        table[start:, rows] = table[rows, start:].T
    return table


def _chain(likeness: NDArray[np.int16]) -> list[int]:
    """A walk from the first row, which always goes on to the most alike row that it has not yet been to."""
    limits = np.iinfo(np.int16)
    ceiling = np.full(len(likeness), limits.max, np.int16)
    order = [0]
    while len(order) < len(likeness):
        ceiling[order[-1]] = limits.min
        order.append(int(np.minimum(likeness[order[-1]], ceiling).argmax()))
    return order
