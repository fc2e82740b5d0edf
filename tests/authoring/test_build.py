import os
import sqlite3
from contextlib import closing

import pytest
from support import answer, code, graded, hidden, locked, run, save, written

from autograder.authoring.compile import compile_assignment
from autograder.commands.build import build, describe, publish
from autograder.disk.folders import read_folder
from autograder.errors import InputError


def refusal(draft):
    before = draft.snapshot()
    with pytest.raises(InputError) as raised:
        build(draft.course)
    assert draft.snapshot() == before
    return str(raised.value)


def built(draft):
    return describe(draft.course, *build(draft.course))


def test_the_command_needs_no_activated_environment_and_counts_unsealed_points(draft):
    draft.write(graded("test_open", "assert spread(np.arange(2)) == 0.25", 3), written("why", "Because.", 4))
    said = run(draft.root, "autograder", "build", env={**os.environ, "PATH": "/usr/bin:/bin"}).stdout
    assert "9 points: 5 from tests and 4 marked by hand" in said
    assert "3 points are not sealed" in said
    assert b"centred" not in (draft.root / "release/hw/one.ipynb").read_bytes()
    assert b"centred" in (draft.root / "solutions/hw/one.ipynb").read_bytes()


def test_an_unknown_assignment_gets_one_message_and_changes_nothing(draft):
    before = draft.snapshot()
    assert "Did you mean hw?" in run(draft.root, "autograder", "build", "hw1", status=1).stderr
    assert draft.snapshot() == before


def test_stale_files_go_and_a_second_build_changes_no_byte(draft):
    draft.configure("c.CourseDirectory.groupshared = True")
    save(draft.source / "old.csv", "1")
    publish(draft.course, [compile_assignment(draft.course.sources, "hw")])
    (draft.source / "old.csv").rename(draft.source / "new.csv")
    publish(draft.course, [compile_assignment(draft.course.sources, "hw")])
    for step in ("release", "solutions"):
        assert sorted(read_folder(draft.root / step)) == ["hw/new.csv", "hw/one.ipynb"]
    assert (draft.root / "release/hw/new.csv").stat().st_mode & 0o777 == 0o664
    before = draft.snapshot()
    assert not publish(draft.course, [compile_assignment(draft.course.sources, "hw")])[0].changed
    assert draft.snapshot() == before


def test_a_fault_in_one_assignment_releases_none_and_keeps_the_last_release(draft):
    publish(draft.course, [compile_assignment(draft.course.sources, "hw")])
    draft.write(cells=[written("why", "A sound change.")])
    draft.write(code("### END SOLUTION"), name="../later/one")
    assert refusal(draft).endswith("Nothing was released.")


def test_a_folder_that_cannot_be_written_undoes_the_other_folders_and_the_gradebook(draft):
    publish(draft.course, [compile_assignment(draft.course.sources, "hw")])
    draft.write(written("why", "Because."))
    draft.write(name="../later/one")
    (draft.root / "solutions/later").symlink_to(save(draft.root / "in_the_way", "") / "folder/later")
    before = draft.snapshot()
    with pytest.raises(NotADirectoryError):
        publish(draft.course, [compile_assignment(draft.course.sources, name) for name in ("hw", "later")])
    assert draft.snapshot() == before


def test_a_damaged_gradebook_is_named_and_nothing_is_released(draft):
    draft.write(cells=[written("why", "Because.")])
    save(draft.root / "gradebook.db", "not a database " * 20)
    assert "not a database" in refusal(draft)


@pytest.mark.parametrize("setting", ["release_directory = 'source'", "solution_directory = 'release'"])
def test_folders_that_overlap_are_refused(draft, setting):
    draft.configure(f"c.CourseDirectory.{setting}")
    assert "overlap" in refusal(draft)


def test_solutions_that_a_person_keeps_there_are_not_replaced(draft):
    save(draft.root / "solutions/hw/mine.md", "Written by hand.")
    assert "no build wrote" in refusal(draft)


def test_a_leak_stops_the_build(draft):
    save(draft.source / "key.py", draft.SOLUTION)
    assert refusal(draft).startswith("source/hw/key.py")


def test_the_courses_hooks_run_around_the_release(draft):
    draft.write(cells=[written("why", "Because.")])
    hook = "lambda **_: open('{}.txt', 'w').write(str(os.path.exists('release/hw')))"
    hooks = [f"c.GenerateAssignment.{when}_convert_hook = {hook.format(when)}" for when in ("pre", "post")]
    draft.configure("import os", *hooks)
    built(draft)
    assert [(draft.root / f"{when}.txt").read_text() for when in ("pre", "post")] == ["False", "True"]


def test_a_wrong_key_is_told_apart_from_a_test_that_fails_only_sealed(draft):
    draft.write(
        graded("test_no_import", "assert spread(np.ones(2)) == 0", sealed=True),
        locked("save", "open('made.txt', 'w').close() if spread else None"),
        graded("test_file", "open('made.txt').close()", sealed=True),
        graded("test_patch", "from unittest import mock\nwith mock.patch('math.tan'):\n    spread", sealed=True),
        graded("test_part", "spread(np.ones(2))\n0.5"),
        graded("try_it", "assert spread(np.ones(2)) == 1", 0),
        graded("test_tuple", "import numpy as np\nassert (spread(np.ones(2)) == 7, 'Try again.')"),
        graded("test_dropped", "spread(np.ones(2)) == 7\nprint('Passed.')"),
        test=draft.TEST.replace("== 20", "== 21"),
    )
    faults = {text.split("(")[1].split(")")[0]: text for text in refusal(draft).split("\nerror: ")}
    assert "The reference solution fails this test" in faults.pop("test_spread")
    assert "passes unsealed but does not work sealed" in faults.pop("test_file")
    assert "only 0.5 of this test's 1 points" in faults.pop("test_part")
    assert "The reference solution fails this test" in faults.pop("try_it")
    assert "line 2\n  This assertion cannot fail" in faults.pop("test_tuple")
    assert "line 1\n  This check cannot fail" in faults.pop("test_dropped")
    assert faults == {}


def test_a_test_that_cannot_fail_is_refused(draft):
    swallowed = "try:\n    assert spread(np.ones(2)) == 0\nexcept Exception:\n    pass"
    draft.write(graded("test_exists", "assert callable(spread)"), graded("test_swallows", hidden(swallowed)))
    message = refusal(draft)
    assert "cell 4 (test_exists)\n  This test cannot fail" in message
    assert "cell 5 (test_swallows)\n  This test cannot fail" in message
    assert "test_spread" not in message


def test_setup_tests_and_gifts_are_built_and_a_test_that_the_blank_passes_is_a_warning(draft):
    gift = graded("test_installed", "import numpy")
    gift["metadata"]["tags"] = ["free"]
    draft.write(
        graded("prepare", "kept = spread", 0),
        gift,
        answer("rate", "rate = 0\n### BEGIN SOLUTION\nrate = 1\n### END SOLUTION"),
        graded("test_rate_is_small", "assert rate <= 1"),
    )
    warnings = [line for line in built(draft).split("\n") if "arning" in line]
    assert len(warnings) == 1
    assert "cell 7 (test_rate_is_small) gives 1 point to a student who writes nothing" in warnings[0]
    with closing(sqlite3.connect(draft.root / "gradebook.db")) as db:
        assert db.execute("select count(*), sum(max_score) from grade_cells").fetchone() == (4, 4)
