"""Ranks the pairs of a class with copydetect, at its default thresholds.

It compares files and has no one score for two students, so it is tried with a file for each student and with a file for
each answer, and ranked in several ways. The benchmark reports whichever did best.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

from benchmarks.similarity_class import Answers, Exercise, Pair


def _measures(folder: Path, given: str, sources: dict[str, str]) -> Iterator[tuple[Pair, dict[str, float]]]:
    """Each pair of students whose files overlap, with the measures of how much."""
    from copydetect import CodeFingerprint, compare_files, defaults

    def fingerprint(name: str, source: str, boilerplate: list[int]) -> CodeFingerprint:
        path = folder / f"{name}.py"
        path.write_text(source, encoding="utf-8")
        return CodeFingerprint(str(path), defaults.NOISE_THRESHOLD, 1, boilerplate)

    folder.mkdir(parents=True)
    boilerplate = list(fingerprint("given", given, []).hashes)
    files = {student: fingerprint(student, source, boilerplate) for student, source in sources.items()}
    for first, second in combinations(files, 2):
        if not files[first].hashes.isdisjoint(files[second].hashes):
            overlap, shares, _ = compare_files(files[first], files[second])
            measures = {"lower share": min(shares), "higher share": max(shares), "overlap": overlap}
            yield frozenset((first, second)), measures


def copydetect_rankings(folder: Path, exercises: list[Exercise], answers: Answers) -> dict[str, list[Pair]]:
    """For each way to rank them, the pairs from the most alike down."""
    given = "\n".join(f"{exercise.setup}\n{exercise.stub}" for exercise in exercises)
    joined = {student: "\n\n".join(work[name] for name in sorted(work)) for student, work in answers.items()}
    scores: dict[str, Counter[Pair]] = defaultdict(Counter)
    for pair, measures in _measures(folder / "students", given, joined):
        for measure, value in measures.items():
            scores[f"{measure} of whole submissions"][pair] = value
    for exercise in exercises:
        sources = {student: work[exercise.name] for student, work in answers.items() if exercise.name in work}
        for pair, measures in _measures(folder / exercise.name, given, sources):
            for measure, value in measures.items():
                scores[f"{measure}, summed over answers"][pair] += value
    return {way: [pair for pair, _ in by_pair.most_common()] for way, by_pair in scores.items()}
