"""Weighs what two authors share, by how few others share it too.

Evidence is a natural logarithm of odds, roughly, so that of several answers adds up. An answer that only two of N
students have gives about log N.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from autograder.similarity.features import Aspect
from autograder.similarity.work import Part

Numbers = np.ndarray[Any, np.dtype[np.int64]]
Features = Mapping[tuple[Part, Aspect], Numbers]  # One author's, each without repeats.

# Names follow from the structure in part, and many wrong answers behave alike.
WEIGHTS = {Aspect.STRUCTURE: 1.0, Aspect.WORDS: 1.0, Aspect.NAMES: 0.4, Aspect.BEHAVIOUR: 0.4}
# How many features that only a pair has make it likely that the two did not come by them apart.
_TELLING = {Aspect.STRUCTURE: 30.0, Aspect.WORDS: 12.0, Aspect.NAMES: 3.0, Aspect.BEHAVIOUR: 2.0}
# The rarity, in all, below which what is shared is too little to count in full.
_ENOUGH = {Aspect.STRUCTURE: 12.0, Aspect.WORDS: 20.0, Aspect.NAMES: 12.0, Aspect.BEHAVIOUR: 1.0}
_UNRELATED, _SAME = 0.3, 0.9  # Shares of two answers' features that they have in common.


class Overlap(NamedTuple):
    """What two authors share in one aspect of one part."""

    evidence: float
    others: int  # How many other authors have all of it too.
    closeness: float  # From 0 to 1: the share of their features that they have in common, each by its rarity.


class FeatureIndex:
    """Who has which feature, in one aspect of one part. Features are numbered from 0."""

    def __init__(self, aspect: Aspect, hashes: Mapping[int, Numbers], authors: int) -> None:
        self.aspect, self._authors = aspect, authors
        owners = np.repeat(list(hashes), [len(own) for own in hashes.values()]).astype(np.int32)
        self.hashes, numbers, self.counts = np.unique(
            np.concatenate(list(hashes.values())), return_inverse=True, return_counts=True
        )
        ends = np.cumsum([len(own) for own in hashes.values()])
        self.of = dict(zip(hashes, np.split(numbers, ends[:-1]), strict=True))  # Each author's features.
        self.rarity = np.log((authors + 1) / self.counts)
        self._owners = owners[np.argsort(numbers, kind="stable")]
        self._starts = np.cumsum(self.counts) - self.counts
        self._totals = {author: float(self.rarity[own].sum()) for author, own in self.of.items()}
        self._bits: dict[int, int] = {}

    def owners_of(self, features: Numbers) -> Numbers:
        """The authors who have each of these features, one feature after another."""
        counts = self.counts[features]
        offsets = np.repeat(self._starts[features] - np.cumsum(counts) + counts, counts)
        return np.asarray(self._owners[offsets + np.arange(len(offsets))], np.int64)

    def in_common(self, first: int, second: int) -> Numbers:
        """The features that two authors both have."""
        if first not in self.of or second not in self.of:
            return np.empty(0, np.int64)
        return np.intersect1d(self.of[first], self.of[second], assume_unique=True)

    def shared(self, first: int, second: int) -> Overlap | None:
        """What two authors share here, or None if that is nothing."""
        common = self.in_common(first, second)
        if not len(common):
            return None
        amount, counts = float(self.rarity[common].sum()), self.counts[common]
        # Dead statements add to one answer alone, so the smaller counts for more.
        smaller, larger = sorted((self._totals[first], self._totals[second]))
        closeness = amount / (0.85 * smaller + 0.15 * larger)
        alike = max(0.0, min((closeness - _UNRELATED) / (_SAME - _UNRELATED), 1.0)) ** 2
        rare = float((1 / (counts - 1.0) ** 2).sum()) / _TELLING[self.aspect]
        strength = alike * min(amount / _ENOUGH[self.aspect], 1.0)
        strength += (1 - strength) * rare**2 / (1 + rare**2) + 0.5 * math.log1p(rare**2)
        with_it = self._count_with_all(common[np.argsort(counts, kind="stable")]) if strength > 0.01 else self._authors
        evidence = WEIGHTS[self.aspect] * strength * math.log(self._authors / max(with_it - 0.5, 1))
        return Overlap(evidence, with_it - 2, closeness)

    def _count_with_all(self, rarest_first: Numbers) -> int:
        """How many authors have all of these features. The commoner ones hardly ever tell any more apart."""
        everyone = -1
        for feature in rarest_first[:12].tolist():
            if feature not in self._bits:
                start = self._starts[feature]
                has_it = np.zeros(self._authors, bool)
                has_it[self._owners[start : start + self.counts[feature]]] = True
                self._bits[feature] = int.from_bytes(np.packbits(has_it).tobytes())
            everyone &= self._bits[feature]
            if everyone.bit_count() == 2:
                break
        return everyone.bit_count()


def index_of(features: Sequence[Features]) -> dict[tuple[Part, Aspect], FeatureIndex]:
    """An index for each aspect of each part, from the features of each author in turn."""
    hashes: dict[tuple[Part, Aspect], dict[int, Numbers]] = defaultdict(dict)
    for author, own in enumerate(features):
        for key, numbers in own.items():
            if len(numbers):
                hashes[key][author] = numbers
    return {key: FeatureIndex(key[1], hashes[key], len(features)) for key in sorted(hashes)}
