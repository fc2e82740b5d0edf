"""Finds where a template's cell belongs among the student's."""

from bisect import bisect_left, bisect_right, insort

from autograder.course.model import Role
from autograder.intake.cells.draft import Draft
from autograder.intake.reader import SavedCell


def backbone(draft: Draft) -> list[int]:
    """The template positions of the cells that need not move.

    Of all the subsequences of the student's cells that are in the template's order, this has the greatest total
    `_weight`. Answers weigh most, because the cells that a student adds belong with them.
    """
    homes = [cell.home for cell in draft.cells if cell.home is not None]
    if homes == sorted(homes):
        return homes
    # A Fenwick tree: the heaviest chain so far that ends below a home, as its weight and its last home.
    tree = [(0, -1)] * (len(draft.given) + 1)

    def heaviest(below: int) -> tuple[int, int]:
        best = (0, -1)
        while below:
            best = max(best, tree[below])
            below &= below - 1
        return best

    previous = {}
    for home in homes:
        weight, previous[home] = heaviest(home)
        weight += _weight(draft.given[home].role)
        node = home + 1
        while node < len(tree):
            tree[node] = max(tree[node], (weight, home))
            node += node & -node
    chain = [heaviest(len(draft.given))[1]]
    while previous[chain[-1]] >= 0:
        chain.append(previous[chain[-1]])
    return chain[::-1]


def _weight(role: Role) -> int:
    """How much it is worth to leave a cell of this role where it is."""
    if role.is_answer:
        return 4
    return 2 if role is Role.PLAIN else 3


class Gaps:
    """The stretches of a student's notebook between the cells that are in place."""

    def __init__(self, draft: Draft) -> None:
        self._cells = draft.cells
        self._homes = backbone(draft)
        numbers = {cell.home: number for number, cell in enumerate(draft.cells)}
        self._positions = {home: numbers[home] for home in self._homes}

    def span(self, index: int) -> tuple[int, int]:
        """The slice of the student's cells between this template cell's neighbours."""
        before, after = bisect_left(self._homes, index), bisect_right(self._homes, index)
        start = self._positions[self._homes[before - 1]] + 1 if before else 0
        end = self._positions[self._homes[after]] if after < len(self._homes) else len(self._cells)
        return start, end

    def free(self, index: int) -> list[SavedCell]:
        """The cells in `span(index)` that stand for nothing yet."""
        return [cell for cell in self._cells[slice(*self.span(index))] if cell.home is None]

    def settle(self, index: int, cell: SavedCell) -> None:
        """Take note that a cell of `free(index)` has come to stand for the template's cell at `index`."""
        self._positions[index] = self._cells.index(cell, self.span(index)[0])
        if index not in self._homes:
            insort(self._homes, index)
