"""Works out nbgrader's time for a large class from small ones, and checks it against a split run."""

import math
from collections.abc import Callable
from dataclasses import dataclass

TOLERANCE = 0.2  # By how much the split run's time for a student may differ from the line's.


@dataclass(frozen=True)
class Pace:
    """How long a grader that takes one student after another needs."""

    start: float  # Seconds that don't depend on the class.
    on_line: float  # Seconds for a student, from a line through two classes.
    when_split: float  # The same, in each process of the split run.
    line_students: int  # The larger of the line's two classes.
    split_students: int
    is_whole_class: bool  # Whether the line ends at the class itself, so that nothing is extrapolated.

    @property
    def is_confirmed(self) -> bool:
        """Whether the line may be used."""
        return self.is_whole_class or abs(self.when_split - self.on_line) <= TOLERANCE * self.on_line

    @property
    def each(self) -> float:
        """The seconds for a student. Where the runs disagree, it is the figure that flatters us less."""
        return self.on_line if self.is_confirmed else min(self.on_line, self.when_split)


def find_pace(seconds_for: Callable[[int, int], float], students: int, *, sample: int, tries: int, cores: int) -> Pace:
    """Time one student, then `sample`, then more on all cores. The sample doubles while the last two disagree.

    `seconds_for` grades so many students in so many processes. No run has more than the class's `students`.
    """
    one = seconds_for(1, 1)
    for doublings in range(tries):
        few = min(sample * 2**doublings, students)
        more = min(few * max(cores, 2), students)
        on_line = (seconds_for(few, 1) - one) / (few - 1) if few > 1 else one
        start = one - on_line
        when_split = (seconds_for(more, cores) - start) / math.ceil(more / cores)
        pace = Pace(start, on_line, when_split, few, more, is_whole_class=few == students)
        if pace.is_confirmed:
            break
    return pace
