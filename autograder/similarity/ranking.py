"""Finds the pairs that are most alike, without weighing every pair."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, islice

import numpy as np
from msgspec import Struct

from autograder.similarity.evidence import WEIGHTS, Features, Overlap, index_of
from autograder.similarity.features import Aspect
from autograder.similarity.work import AuthorWork, Part

FEWEST_PAIRS = 100
STANDS_OUT = 0.5  # The score from which a pair stands out.
_PARTNERS = 6  # For each author, how many others are weighed in full.
_MOST_OWNERS = 100  # A feature that more have is left out of the search for partners, though not of their weighing.
# To stand out among N authors, a pair needs evidence of _GROWTH * log N + _MARGIN. The best of N**2 / 2 pairs has about
# 2 log N by chance. The rest is a margin, set between the honest and the copied pairs of real classes of 3 to 300.
_GROWTH, _MARGIN = 2.6, 1.9
_WORTH_NAMING = 1.0  # The evidence from which a part is named as one that a pair shares.


class Pair(Struct, frozen=True):
    """Two authors, by their positions, and what they share."""

    first: int
    second: int
    evidence: float
    score: float  # From 0 to 1.
    shared: dict[Part, dict[Aspect, Overlap]]  # The parts worth naming, the most telling first.

    @property
    def stands_out(self) -> bool:
        """Whether chance is a poor explanation of their likeness, in a class of this size."""
        return self.score >= STANDS_OUT


class Ranking:
    """The most alike pairs among some authors. `features` has each one's, in the same order."""

    def __init__(self, authors: Sequence[AuthorWork], features: Sequence[Features]) -> None:
        self.authors, self.index = authors, index_of(features)
        self._by_chance = _GROWTH * math.log(len(authors)) + _MARGIN
        candidates = sorted({(min(pair), max(pair)) for pair in self._candidates()})
        pairs = sorted(map(self._weighed, candidates), key=lambda pair: -pair.evidence)
        standing_out = sum(pair.stands_out for pair in pairs)
        self.pairs = pairs[: standing_out + FEWEST_PAIRS]

    def clusters(self) -> list[list[int]]:
        """The sets of three or more authors who are linked by pairs that stand out, the largest first."""
        cluster_of: dict[int, list[int]] = {}
        for pair in (pair for pair in self.pairs if pair.stands_out):
            one, other = (cluster_of.setdefault(author, [author]) for author in (pair.first, pair.second))
            if one is not other:
                one += other
                cluster_of |= dict.fromkeys(other, one)
        distinct = {id(cluster): sorted(cluster) for cluster in cluster_of.values() if len(cluster) > 2}
        return sorted(distinct.values(), key=len, reverse=True)

    def _is_a_pair(self, first: int, second: int) -> bool:
        one, other = self.authors[first], self.authors[second]
        is_one_group = bool(one.group) and one.group == other.group
        return first != second and not is_one_group and not (one.is_outside and other.is_outside)

    def _candidates(self) -> Iterator[tuple[int, int]]:
        """Each student with their likeliest partners, and enough other pairs to fill the list in a small class."""
        count = len(self.authors)
        every_pair = (pair for pair in combinations(range(count), 2) if self._is_a_pair(*pair))
        yield from islice(every_pair, 2 * FEWEST_PAIRS)
        groups: dict[str, list[int]] = defaultdict(list)
        for position, author in enumerate(self.authors):
            groups[author.group].append(position)
        for position, author in enumerate(self.authors):
            if author.is_outside:
                continue
            rough = self._rough_evidence(position)
            rough[groups[author.group] if author.group else position] = 0
            found = np.flatnonzero(rough)
            wanted = max(_PARTNERS, 4 * FEWEST_PAIRS // count)
            best = found[np.argsort(-rough[found].round(6), kind="stable")[:wanted]]
            yield from ((position, partner) for partner in best.tolist())

    def _rough_evidence(self, author: int) -> np.ndarray[tuple[int, ...], np.dtype[np.float64]]:
        """For every other author, a rough measure of how much they have of this one's rarer features."""
        rough = np.zeros(len(self.authors))
        for index in self.index.values():
            own = index.of.get(author, np.empty(0, np.int64))
            rare = own[index.counts[own] <= _MOST_OWNERS]
            if len(rare):
                rarity = index.rarity[rare]
                weights = np.repeat(rarity / rarity.sum(), index.counts[rare])
                share = np.bincount(index.owners_of(rare), weights, len(rough))
                rough += WEIGHTS[index.aspect] * rarity.max() * share * share
        return rough

    def _weighed(self, pair: tuple[int, int]) -> Pair:
        shared: dict[Part, dict[Aspect, Overlap]] = defaultdict(dict)
        for (part, aspect), index in self.index.items():
            if found := index.shared(*pair):
                shared[part][aspect] = found
        totals = {part: _of_one_part([one.evidence for one in found.values()]) for part, found in shared.items()}
        evidence = round(math.fsum(totals.values()), 6)
        ranked = sorted((part for part in totals if totals[part] > 0), key=lambda part: -round(totals[part], 6))
        named = [part for part in ranked if totals[part] >= _WORTH_NAMING] or ranked[:1]
        return Pair(*pair, evidence, evidence / (evidence + self._by_chance), {part: shared[part] for part in named})


def _of_one_part(evidence: list[float]) -> float:
    """The evidence of one part, from that of its aspects. They tend to agree, so all but the strongest count half."""
    return (max(evidence) + math.fsum(evidence)) / 2
