import pytest
from support import answer, code, graded, hidden, locked, run

from autograder.commands.audit import audit, describe
from autograder.errors import InputError

pytestmark = pytest.mark.slow


def checked(grade_id, *lines):
    return graded(grade_id, hidden("\n".join(["from autograder.checks import *", *lines])), sealed=True)


def mistake(name, body):
    return f"@mistake({name!r}, 'Look again.')\ndef double(x):\n    return {body}"


DOUBLE = answer("double", "def double(x):\n    return 2 * x")
CHECK = "check_function('double(3)', hidden=lambda rng: [5, 8])"
FOURFOLD = answer("fourfold", "def fourfold(x):\n    return double(double(x))")


def survivors(findings):
    return [(survivor.place.grade_id, survivor.mutant.after) for survivor in findings.survivors]


def test_a_plain_course_learns_which_wrong_answers_keep_full_marks_and_no_file_changes(draft):
    draft.write(answer("unused", "unused = 1 + 2"), test="assert spread(np.array([-1.0, 1.0])) == 1", sealed=False)
    before = draft.snapshot()
    said = run(draft.root, "autograder", "audit").stdout
    assert "source/hw/one.ipynb, cell 2 (spread)\n    line 3:" in said
    assert "dropped term  centred = v\n" in said
    assert "return np.sum(centred * centred) * len(v)" not in said
    assert "cell 4 (unused)\n    No test with points needs this answer" in said
    assert draft.snapshot() == before


def test_points_for_the_blank_are_a_fault_and_exit_1(draft):
    draft.write(graded("test_exists", "assert callable(spread)", 3))
    done = run(draft.root, "autograder", "audit", "hw", status=1)
    assert "Blank release:   earns 3" in done.stdout
    assert "cell 4 (test_exists)\n  This test gives 3 points to a student who writes nothing" in done.stderr


def test_a_failing_reference_is_a_fault(draft):
    draft.write(test="assert spread(np.ones(2)) == 1", sealed=False)
    with pytest.raises(InputError, match="reference solution fails"):
        audit(draft.course, "hw")


def test_a_mistake_that_costs_once_and_gets_its_name_is_sound(draft):
    later = checked("test_fourfold", "check_function('fourfold(1)', hidden=lambda rng: [5, 8])")
    draft.write(cells=[DOUBLE, checked("test_double", mistake("squared", "x * x"), CHECK), FOURFOLD, later])
    findings = audit(draft.course, "hw")
    assert (findings.faults, findings.survivors) == ([], [])
    assert "1 of 1 cost points once and get their name" in describe(findings)


def test_a_mistake_that_is_free_or_charged_twice_is_a_fault(draft):
    mistakes = [mistake("harmless", "x + x"), mistake("squared", "x * x")]
    later = graded("test_fourfold", "assert fourfold(5) == 20")
    draft.write(cells=[DOUBLE, checked("test_double", *mistakes, CHECK), FOURFOLD, later])
    faults = "\n".join(map(str, audit(draft.course, "hw").faults))
    assert "cell 2 (test_double)\n  The mistake harmless in double loses no points" in faults
    assert "cell 4 (test_fourfold)\n  The mistake squared in double costs points here too" in faults


def test_a_mistake_that_does_not_get_its_name_is_a_fault(draft):
    unrepeatable = mistake("noisy", "2 * x + __import__('os').getpid()")
    draft.write(cells=[DOUBLE, checked("test_double", unrepeatable, CHECK)])
    (fault,) = audit(draft.course, "hw").faults
    assert "The mistake noisy in double loses points but does not get its name" in str(fault)


def test_a_mutant_that_hangs_is_caught_and_one_that_only_a_later_test_sees_is_too(draft):
    draft.configure("c.ExecutePreprocessor.timeout = None")
    loop = "def wait(n):\n    while n:\n        ### BEGIN SOLUTION\n        n = not n\n        ### END SOLUTION\n"
    draft.write(
        cells=[
            answer("wait", loop),
            graded("test_wait", "wait(True)"),
            DOUBLE,
            graded("test_double", "assert double(0) == 0"),
            FOURFOLD,
            graded("test_fourfold", "assert fourfold(5) == 20"),
        ]
    )
    findings = audit(draft.course, "hw")
    assert (findings.mutants > 6, survivors(findings)) == (True, [])


def test_cells_and_notebooks_that_a_test_depends_on_are_never_skipped(draft):
    draft.write(name="a", cells=[code("open('zero.txt', 'w').write('0')")])
    picture = locked("picture", "zeros = []\nzeros.append(int(open('zero.txt').read()))")
    draft.write(cells=[DOUBLE, picture, graded("test_double", "assert double(zeros[0]) == 0")])
    assert ("double", "return 3 * x") in survivors(audit(draft.course, "hw"))
