"""The questions of a first-year course, with right, wrong and endless answers to them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Exercise:
    """A function to write, with the bodies that students give it. The first right one is the reference."""

    head: str
    task: str
    trial: str  # A call with which a student tries the function.
    visible: str
    hidden: str
    right: tuple[str, ...]
    wrong: tuple[str, ...]


@dataclass(frozen=True)
class EndlessAnswer:
    """A body that never ends for the exercise's trial, nor for one of its asserts."""

    exercise: str
    body: str


EXERCISES = {
    "occurrences": Exercise(
        head="occurrences(items, wanted)",
        task="Return how many of the items equal `wanted`.",
        trial="occurrences([1, 2, 1, 3], 1)",
        visible="assert occurrences([4, 4, 4], 4) == 3\nassert occurrences([], 4) == 0",
        hidden="assert occurrences([1, 2, 1], 1) == 2\nassert occurrences(list('banana'), 'a') == 3",
        right=(
            "count = 0\nfor item in items:\n    if item == wanted:\n        count += 1\nreturn count",
            "return len([item for item in items if item == wanted])",
            "i = count = 0\nwhile i < len(items):\n    count += items[i] == wanted\n    i += 1\nreturn count",
        ),
        wrong=("count = 0\nfor item in items:\n    if item != wanted:\n        break\n    count += 1\nreturn count",),
    ),
    "position": Exercise(
        head="position(ordered, x)",
        task="Return the first index at which `x` can go into a sorted list so that it stays sorted.",
        trial="position([1, 5, 10], 7)",
        visible="assert position([1, 5, 10], 0) == 0\nassert position([1, 5, 10], 3) == 1",
        hidden="assert position([], 3) == 0\nassert position([1, 5, 10], 5) == 1\nassert position([1, 5], 42) == 2",
        right=(
            "for i, item in enumerate(ordered):\n    if x <= item:\n        return i\nreturn len(ordered)",
            "i = 0\nwhile i < len(ordered) and ordered[i] < x:\n    i += 1\nreturn i",
            "low, high = 0, len(ordered)\nwhile low < high:\n    middle = (low + high) // 2\n"
            "    if ordered[middle] < x:\n        low = middle + 1\n    else:\n        high = middle\nreturn low",
        ),
        wrong=(
            "for i, item in enumerate(ordered):\n    if x < item:\n        return i\nreturn len(ordered)",
            "i = 0\nwhile ordered[i] < x:\n    i += 1\nreturn i",
        ),
    ),
    "distinct": Exercise(
        head="distinct(items)",
        task="Return a new list with the first of each group of equal items, in their order.",
        trial="distinct([3, 1, 3, 2])",
        visible="assert distinct([1, 2, 3]) == [1, 2, 3]\nassert distinct([1, 1, 2]) == [1, 2]",
        hidden="assert distinct([]) == []\nassert distinct([5, 3, 5, 4, 3]) == [5, 3, 4]",
        right=(
            "kept = []\nfor item in items:\n    if item not in kept:\n        kept.append(item)\nreturn kept",
            "return [item for i, item in enumerate(items) if item not in items[:i]]",
        ),
        wrong=("return sorted(set(items))", "return [item for item in items if items.count(item) == 1]"),
    ),
    "squeeze": Exercise(
        head="squeeze(text)",
        task="Return the text with each run of spaces made into one space.",
        trial="squeeze('to  be   or')",
        visible="assert squeeze('a b') == 'a b'\nassert squeeze('a  b') == 'a b'",
        hidden="assert squeeze('') == ''\nassert squeeze(' a    b  ') == ' a b '",
        right=(
            "while '  ' in text:\n    text = text.replace('  ', ' ')\nreturn text",
            "out = ''\nfor letter in text:\n    if letter != ' ' or not out.endswith(' '):\n        out += letter\n"
            "return out",
        ),
        wrong=("return text.replace('  ', ' ')", "return ' '.join(text.split())"),
    ),
    "commonest": Exercise(
        head="commonest(items)",
        task="Return the item that occurs most often, or the first of those that do. Use `occurrences`.",
        trial="commonest([2, 7, 7, 1])",
        visible="assert commonest([1, 2, 2]) == 2\nassert commonest([9]) == 9",
        hidden="assert commonest(list('abracadabra')) == 'a'\nassert commonest([3, 4, 4, 3]) == 3\n"
        "assert commonest([5, 6]) == 5",
        right=(
            "best = items[0]\nfor item in items:\n    if occurrences(items, item) > occurrences(items, best):\n"
            "        best = item\nreturn best",
            "counts = [occurrences(items, item) for item in items]\nreturn items[counts.index(max(counts))]",
        ),
        wrong=(
            "return max(occurrences(items, item) for item in items)",
            "return max((occurrences(items, item), item) for item in items)[1]",
        ),
    ),
}

# These come back to exactly the same state.
REPEATING = (
    # The step is inside the `if`.
    EndlessAnswer(
        "occurrences",
        "i = count = 0\nwhile i < len(items):\n    if items[i] == wanted:\n        count += 1\n        i += 1\n"
        "return count",
    ),
    # The search doesn't narrow.
    EndlessAnswer(
        "position",
        "low, high = 0, len(ordered)\nwhile low < high:\n    middle = (low + high) // 2\n"
        "    if ordered[middle] < x:\n        low = middle\n    else:\n        high = middle\nreturn low",
    ),
    # `continue` comes before the step.
    EndlessAnswer(
        "distinct",
        "kept, i = [], 0\nwhile i < len(items):\n    if items[i] in kept:\n        continue\n"
        "    kept.append(items[i])\n    i += 1\nreturn kept",
    ),
    # The new string is thrown away.
    EndlessAnswer("squeeze", "while '  ' in text:\n    text.replace('  ', ' ')\nreturn text"),
    # There is no step, in a function that another one calls.
    EndlessAnswer(
        "occurrences",
        "i, found = 0, set()\nwhile i < len(items):\n    if items[i] == wanted:\n        found.add(i)\n"
        "return len(found)",
    ),
    # The step is never stored.
    EndlessAnswer(
        "position", "i = 0\nwhile i < len(ordered):\n    if x <= ordered[i]:\n        break\n    i + 1\nreturn i"
    ),
    # The step comes after the loop, and the loop calls another answer.
    EndlessAnswer(
        "commonest",
        "best, i = items[0], 0\nwhile i < len(items):\n"
        "    if occurrences(items, items[i]) > occurrences(items, best):\n        best = items[i]\n"
        "i += 1\nreturn best",
    ),
    # The item is taken out and put back, so the list goes round.
    EndlessAnswer(
        "distinct",
        "left, kept = list(items), []\nwhile left:\n    item = left.pop(0)\n    if item in kept:\n"
        "        left.append(item)\n    else:\n        kept.append(item)\nreturn kept",
    ),
    # The loop tests the text, and changes a copy.
    EndlessAnswer("squeeze", "out = text\nwhile text.find('  ') >= 0:\n    out = out.replace('  ', ' ')\nreturn out"),
)

# These never do. None fills the memory within a time-out, since nbgrader sets no limit to it.
GROWING = (
    # The counter goes the wrong way.
    EndlessAnswer("position", "i = 0\nwhile i < len(ordered) and ordered[0] < x:\n    i -= 1\nreturn i"),
    # The loop appends to the list that it goes through.
    EndlessAnswer(
        "distinct", "for item in items:\n    if items.count(item) > 1:\n        items.append(item)\nreturn items"
    ),
    # The total grows, and the index stays.
    EndlessAnswer(
        "occurrences",
        "i = count = 0\nwhile i < len(items):\n    if items[i] == wanted:\n        count += 1\n    else:\n"
        "        i += 1\nreturn count",
    ),
)
