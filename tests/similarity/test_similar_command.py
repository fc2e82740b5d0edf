"""`autograder similar` on a simulated class whose members each compose their answers at random."""

import json
import random
import re
import shutil
import zipfile

import pytest
from classroom import Classroom
from hostile import LIVE_PARTS, MARKUP, own_site, watched
from support import answer, cell_named, code, graded, hidden, markdown, notebook, run, save, written

from autograder.commands.similar import find_similar
from autograder.errors import InputError

QUESTIONS = [f"f{number}" for number in range(6)]
WORDS = [
    "the",
    "model",
    "fits",
    "noise",
    "since",
    "data",
    "is",
    "small",
    "so",
    "error",
    "grows",
    "with",
    "degree",
    "and",
    "variance",
    "rises",
    "on",
    "new",
    "points",
]
HELPER = "def tidy(rows):\n    kept = [row.strip() for row in rows if row]\n    return sorted(set(kept), key=len)[::2]"
STUB = "\n    ### BEGIN SOLUTION\n    return sum(items)\n    ### END SOLUTION"


def function(name, rng):
    def term():
        return f"{rng.choice(['item', 'total', 'abs(item)', 'len(items)'])} {rng.choice('+-*%')} {rng.randrange(1, 9)}"

    return (
        f"def {name}(items):\n    total = {rng.randrange(3)}\n    for item in items:\n        if {term()} > 0:\n"
        f"            total += {term()}\n        else:\n            total -= {term()}\n    return total + {term()}"
    )


def own_work(student):
    rng = random.Random(student)
    return {name: function(name, rng) for name in QUESTIONS} | {"why": " ".join(rng.sample(WORDS, 12))}


def disguised(work):
    return {name: re.sub(r"\bitem\b", "x", text).replace("total", "acc") for name, text in work.items()}


class SimulatedClass(Classroom):
    """Forty students' work on an assignment that has never been built."""

    def __init__(self, root):
        self.root = root
        save(root / "nbgrader_config.py", "c = get_config()")
        self.cells = [markdown("Sum the items."), code(HELPER.replace("tidy", "given"))]
        for name in QUESTIONS:
            test = graded(f"test_{name}", hidden(f"assert {name}([4, 5]) == 9"))
            self.cells += [answer(name, f"def {name}(items):{STUB}"), test]
        self.cells.append(written("why", "So."))
        save(root / "source/hw/hw.ipynb", notebook(*self.cells))
        for number in range(40):
            self.hand_in(f"s{number:02}")

    def book(self, work, added=()):
        book = json.loads(json.dumps(notebook(*self.cells, *added)))
        for name, source in work.items():
            cell_named(book, name)["source"] = source
        return book

    def hand_in(self, student, added=(), **answers):
        return save(self.root / f"submitted/{student}/hw/hw.ipynb", self.book(own_work(student) | answers, added))

    def pairs(self, *against):
        find_similar(self.course, "hw", against=against, form="json", output=self.root / "pairs.json")
        return json.loads((self.root / "pairs.json").read_text())["pairs"]

    def standing_out(self, *against):
        return [pair["students"] for pair in self.pairs(*against) if pair["score"] >= 0.5]

    def page(self):
        find_similar(self.course, "hw", against=(), form="html", output=None)
        return (self.root / "reports/hw-similar.html").read_text()


@pytest.fixture
def room(tmp_path):
    return SimulatedClass(tmp_path)


def test_an_honest_class_raises_no_alarm_and_still_lists_its_pairs(room):
    pairs = json.loads(run(room.root, "autograder", "similar", "hw", "--format", "json").stdout)["pairs"]
    scores = [pair["score"] for pair in pairs]
    assert len({tuple(pair["students"]) for pair in pairs}) == len(pairs) >= 100
    assert all(pair.keys() == {"students", "score", "questions"} for pair in pairs)
    assert scores == sorted(scores, reverse=True)
    assert scores[0] < 0.5
    assert "Nothing stands out" in room.page()
    assert not (room.root / "autograded").exists()


def test_a_whole_copy_comes_first_and_two_answers_of_six_next(room):
    room.hand_in("s07", **disguised(own_work("s03")))
    room.hand_in("s20", **disguised({name: own_work("s11")[name] for name in ("f1", "f4")}))
    whole, partial, *_ = room.pairs()
    assert (whole["students"], partial["students"]) == (["s03", "s07"], ["s11", "s20"])
    assert whole["score"] > 0.5
    assert sorted(partial["questions"][:2]) == ["f1", "f4"]


@pytest.mark.parametrize(("size", "expected"), [(1, []), (5, [["s00", "s01"]])])
def test_a_very_small_class(room, size, expected):
    room.hand_in("s01", **own_work("s00"))
    for number in range(size, 40):
        shutil.rmtree(room.root / f"submitted/s{number:02}")
    assert room.standing_out() == expected


def test_an_answer_that_many_have_counts_for_little(room):
    for number in range(25):
        room.hand_in(f"s{number:02}", **{name: own_work("everyone")[name] for name in QUESTIONS})
    assert room.standing_out() == []


def test_blank_work_is_not_alike(room):
    for student in ("s01", "s02"):
        room.hand_in(student, **dict.fromkeys([*QUESTIONS, "why"], ""))
    assert all(pair["score"] == 0 for pair in room.pairs() if "s01" in pair["students"])


@pytest.mark.parametrize("place", ["added cells", "own files"])
def test_code_outside_the_answers_is_compared(room, place):
    for student, name in (("s05", "helpers"), ("s31", "mine")):
        text = HELPER.replace("kept", name) + "\n\n" + function("extra", random.Random(1))
        path = room.hand_in(student, [code(text)] if place == "added cells" else [])
        if place == "own files":
            save(path.with_name(f"{name}.py"), text)
    first = room.pairs()[0]
    assert (first["students"], first["questions"][0]) == (["s05", "s31"], place)


@pytest.mark.parametrize("kind", ["notebook", "script", "zip"])
def test_work_from_outside_is_compared_with_the_class_and_not_with_itself(room, kind):
    work, folder = own_work("published"), room.root / "earlier"
    room.hand_in("s09", **disguised(work))
    for author in ("one", "two"):
        if kind == "script":
            path = save(folder / f"{author}.py", "\n\n".join(work[name] for name in QUESTIONS))
        else:
            path = save(folder / author / "renamed.ipynb", room.book(work))
        if kind == "zip":
            with zipfile.ZipFile(folder / f"{author}.zip", "w") as packed:
                packed.write(path, "hw.ipynb")
            path.unlink()
    found = room.standing_out(folder, room.root / "submitted")
    assert [student for student, _ in found] == ["s09", "s09"]
    assert all(outside.startswith(str(folder)) for _, outside in found)


@pytest.mark.parametrize(("name", "cause"), [("absent", "no such folder"), ("empty", "Nothing in there")])
def test_a_folder_without_work_is_refused(room, name, cause):
    save(room.root / "empty/notes.txt", "none")
    with pytest.raises(InputError, match=cause):
        room.pairs(room.root / name)


def test_files_from_outside_that_cannot_be_read_are_named(room):
    save(room.root / "earlier/good/hw.ipynb", room.book(own_work("published")))
    damaged = save(room.root / "earlier/bad/hw.ipynb", "not a notebook")
    said = find_similar(room.course, "hw", against=[room.root / "earlier"], form="html", output=None)
    assert f"could be read there: {damaged}." in said


@pytest.mark.parametrize("place", ["release/hw/pairs.html", "feedback/s01/other/pairs.html"])
def test_the_page_is_not_written_where_students_get_it(room, place):
    with pytest.raises(InputError, match="Students receive"):
        find_similar(room.course, "hw", against=(), form="html", output=room.root / place)
    assert not (room.root / place).exists()


@pytest.mark.slow
def test_members_of_one_group_are_no_pair(room):
    room.build()
    for student, author in (("ada", "team"), ("cleo", "team")):
        save(room.root / f"download/{student}/hw.ipynb", room.book(own_work(author)))
    roster = save(room.root / "roster.csv", "id,group\nada,red\nben,red\ncleo,blue\n")
    run(room.root, "autograder", "import", "hw", "download", "--roster", roster)
    assert room.standing_out() == [["ada", "cleo"], ["ben", "cleo"]]


@pytest.mark.slow
def test_the_same_wrong_results_are_evidence_once_the_class_is_graded(room):
    room.build()
    room.hand_in("s01", f0="def f0(items):\n    return 777")
    room.hand_in("s02", f0="def f0(items):\n    while True:\n        return int('7' * 3)")
    room.hand_in("s03", **own_work("s04"))
    room.grade()
    totals = room.totals()
    assert "The same wrong results" in room.page()
    assert room.totals() == totals


def test_the_page_marks_what_is_shared_and_names_clusters_and_unread_work(room):
    for student in ("s07", "s08"):
        room.hand_in(student, **disguised(own_work("s03")))
    save(room.root / "submitted/s12/hw/hw.ipynb", "not a notebook")
    page = room.page()
    assert "3 pairs stand out" in page
    assert "Likeness is not proof" in page
    assert "3 linked by pairs that stand out: <bdi>s03</bdi>, <bdi>s07</bdi>, <bdi>s08</bdi>" in page
    assert "1 other has all that they share" in page
    assert "<mark>acc += " in page
    assert "<mark>def f0" not in page
    assert "not compared: that of s12" in page


@pytest.mark.slow
def test_a_students_text_stays_text(room, browser):
    with own_site() as site:
        text = "\n".join(MARKUP).replace("SITE", site)
        for student in ("s01", "s02"):
            room.hand_in(student, f0=text, why=text)
        with watched(browser, f"{site}/page", room.page()) as (tab, asked):
            assert MARKUP[0] in tab.inner_text("#standing-out")
            assert tab.locator("main").evaluate(LIVE_PARTS) == []
            assert (tab.evaluate("window.ran"), asked) == (None, [])
