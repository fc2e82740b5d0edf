"""What graders do, and what then stands in the gradebook."""

import json
import random
from uuid import uuid4

import pytest
from marking_desk import MarkedClass
from support import markdown, run, save

from autograder.course.marks import BadMark
from autograder.gradebook.marking.changes import StaleView
from autograder.marking.overview import review_queue

pytestmark = pytest.mark.slow
UNMARKED = {"ada": None, "ben": None, "cleo": None, "dev": None, "eve": 0}


@pytest.fixture(scope="module")
def graded_class(tmp_path_factory):
    return MarkedClass(tmp_path_factory.mktemp("class"))


@pytest.fixture
def room(graded_class, tmp_path):
    return MarkedClass(tmp_path, copy_of=graded_class)


def test_the_screen_has_the_question_the_model_answer_and_the_guide_as_its_rubric(room):
    tab = room.grader().open("why", "dev")
    brief = tab.screen.parts["brief"]
    assert "Why is that so?" in brief and "model's reason" in brief
    assert "An introduction" not in brief and "names the cause" not in brief
    assert [(item.points, item.text, item.note) for item in tab.screen.rubric.items][:2] == [
        (2, "names the cause.", "Be lenient."),
        (1, "gives a case", ""),
    ]
    assert "<math" in tab.screen.parts["answer"]
    assert tab.open("style", "dev").screen.rubric.from_full


def test_identical_prose_is_marked_once_and_similar_prose_is_only_next_to_it(room):
    tab = room.grader().open("why", "ada")
    assert tab.students == {"ada", "ben"}
    neighbours = [room.grader().open("why", "ada").move(move).students for move in ("forward", "back")]
    assert {"cleo"} in neighbours
    tab.save("g1", "g3", adjustment="-1/2", comment="See $x^2$.", note="Borderline")
    assert room.scores("why") == UNMARKED | {"ada": 2.5, "ben": 2.5}
    page = room.page("ben")
    assert "names the cause." in page and "concludes" in page and "−0.5" in page and "<msup>" in page
    assert "gives a case" not in page and "Be lenient" not in page and "Borderline" not in page
    assert "Borderline" not in run(room.root, "autograder", "export", "hw", "--format", "json").stdout


def test_wrong_code_is_grouped_by_what_it_returns_and_the_largest_group_comes_first(room):
    tab = room.grader().open("square")
    assert tab.students == {"ada", "ben", "cleo"} and "return the same wrong values" in tab.html
    assert tab.take_out("cleo").open("square", "ada").students == {"ada", "ben"}
    tab.save(adjustment="0,5", comment="That doubles.", move="next")
    assert room.scores("test_square") == {"ada": 0.5, "ben": 0.5, "cleo": 0, "dev": 0, "eve": 2}
    assert tab.students in ({"cleo"}, {"dev"})
    assert room.results()["ben"].comments == {("hw", "square"): "That doubles."}


def test_a_comment_alone_leaves_the_score_to_the_tests_or_to_a_later_mark(room):
    room.grader().open("square", "dev").save(comment="That cubes.")
    room.grader().open("why", "dev").save(comment="Hm.")
    assert room.query("select count(*) from grade where manual_score is not null") == [(0,)]
    assert room.scores("why") == UNMARKED


def test_two_graders_are_never_handed_the_same_answer_even_after_a_restart(room):
    first = room.grader().open("why")
    room.start()
    second, seen = room.grader("ta2").open("why"), set()
    while second.students:
        seen |= second.students
        second.save("g2", move="next")
    assert seen == {"ada", "ben", "cleo", "dev"} - first.students
    assert "open with ta1" in second.html


@pytest.mark.parametrize("other", ["grader", "formgrader", "new work"])
def test_a_save_on_a_stale_view_is_refused(room, other):
    tab = room.grader().open("why", "ada")
    if other == "grader":
        room.grader("ta2").open("why", "ben").save("g2")
    elif other == "formgrader":
        room.in_formgrader("ben", "why", manual_score=1)
    else:
        room.submit("ben", at="2026-01-02 10:00:00", why="Something else.")
        room.regrade()
    before = room.scores("why")
    with pytest.raises(StaleView):
        tab.save("g1")
    assert room.scores("why") == before


def test_a_regrade_of_the_same_work_makes_no_view_stale_and_keeps_the_items(room):
    tab = room.grader().open("why", "dev").save("g1")
    room.regrade(force=True)
    tab.save("g1", "g2")
    room.regrade(force=True)
    assert room.results()["dev"].rubrics["hw", "why"].items == ((2, "names the cause."), (1, "gives a case"))


def test_a_request_that_is_sent_twice_counts_once(room):
    tab, change, undoing = room.grader().open("why", "cleo").save("g2"), uuid4().hex, uuid4().hex
    screen = tab.open("why", "dev").screen
    for _ in range(2):
        tab.screen = screen
        tab.save("g1", change=change)
    tab.undo(change=undoing).undo(change=undoing)
    assert room.scores("why") == UNMARKED | {"cleo": 1}


def test_a_changed_item_rescores_those_who_have_it_and_can_be_taken_back(room):
    tab = room.grader()
    for student, items in {"ada": ["g1"], "cleo": ["g1", "g2"], "dev": ["g2"]}.items():
        tab.open("why", student).save(*items)
    room.in_formgrader("ben", "why", manual_score=0.25)
    marked = UNMARKED | {"ada": 2, "ben": 0.25, "cleo": 3, "dev": 1}
    assert "rescored 2 answers" in tab.change_rubric(g1=1.5).screen.said
    assert room.scores("why") == marked | {"ada": 1.5, "cleo": 2.5}
    assert "names the cause" not in room.page("ben")
    tab.change_rubric(g2=None)
    assert room.scores("why") == marked | {"ada": 1.5, "cleo": 1.5, "dev": 0}
    tab.undo().undo()
    assert room.scores("why") == marked


def test_a_rubric_or_an_item_that_someone_else_has_changed_is_not_overwritten(room):
    tab = room.grader().open("why", "dev")
    room.grader("ta2").open("why", "cleo").change_rubric(g1=None, g2=0.5)
    with pytest.raises(StaleView, match="changed the rubric"):
        tab.change_rubric(g3=2)
    with pytest.raises(StaleView, match="removed"):
        tab.save("g1")
    assert tab.save("g2").screen.said == "Gave 0.5 / 4 to 1 answer."


def test_a_save_is_refused_if_the_rubric_now_starts_elsewhere(room):
    tab = room.grader().open("why", "dev")
    room.grader("ta2").open("why", "cleo").change_rubric(from_full=True)
    with pytest.raises(StaleView, match="start of its rubric"):
        tab.save(is_scored=True)


def test_points_that_were_given_outright_stay_when_the_rubric_starts_from_full_marks(room):
    tab = room.grader().open("why", "dev").save(adjustment="1")
    tab.open("why", "cleo").save(is_scored=True).change_rubric(from_full=True, g1=-2)
    assert room.scores("why") == UNMARKED | {"cleo": 0, "dev": 1}


def test_an_edit_of_the_guide_moves_no_mark(room):
    room.grader().open("why", "dev").save("g1")
    room.edit_source("- 2: names the cause.", "- 0.5: something new.")
    room.start()
    assert room.grader().open("why", "dev").screen.rubric.items[0].points == 2


def test_undo_leaves_what_others_have_changed_since(room):
    tab = room.grader().open("why", "ada").save("g1", comment="Good.")
    room.in_formgrader("ben", "why", manual_score=3)
    assert "Left 1 answer" in tab.undo().screen.said
    assert room.scores("why") == UNMARKED | {"ben": 3} and not room.results()["ada"].comments
    assert room.query("select count(*) from grade where needs_manual_grade") == [(8,)]
    with pytest.raises(BadMark, match="nothing of yours"):
        tab.undo()


def test_a_mark_from_the_formgrader_is_shown_and_a_comment_does_not_move_it(room):
    room.in_formgrader("dev", "why", manual_score=4.5, extra_credit=1)
    tab = room.grader().open("why", "dev")
    assert tab.screen.saved.adjustment == "4.5" and "Marked in the formgrader" in tab.html
    tab.save(comment="Superb.")
    assert room.scores("why")["dev"] == 4.5 and room.results()["dev"].extra_credit == 1


def test_a_changed_answer_is_shown_beside_the_one_that_was_marked(room):
    tab = room.grader().open("why", "dev").save("g1", comment="Say more.")
    room.submit("dev", at="2026-01-02 10:00:00", why="A second thought.")
    assert not tab.open("why", "dev").screen.can_mark
    room.regrade()
    tab.change_rubric(g1=3)
    assert room.scores("why")["dev"] is None and "names the cause" not in room.page("dev")
    room.state.refresh()
    (queued,) = review_queue(room.state)
    tab.open(cause=queued.cause.id)
    assert "Because" in tab.screen.parts["answer"] and "A second thought." in tab.screen.parts["answer"]
    tab.save(*tab.screen.earlier.items, comment=tab.screen.earlier.comment)
    assert room.scores("why")["dev"] == 3 and room.results()["dev"].comments == {("hw", "why"): "Say more."}
    room.regrade(force=True)
    tab.undo()
    assert room.scores("why")["dev"] is None and room.results()["dev"].earlier_comments


def test_partial_credit_is_queued_again_once_a_fixed_test_gives_more(room):
    tab = room.grader().open("square", "dev").save(adjustment="1/2")
    room.edit_source("return x * x", "return x ** 3")
    room.edit_source("square(2) == 4", "square(2) == 8")
    assert not tab.open("square", "dev").screen.can_mark
    room.regrade()
    room.state.refresh()
    (queued,) = review_queue(room.state)
    tab.open(cause=queued.cause.id).save(comment="To be looked at.")
    assert room.scores("test_square")["dev"] is None
    tab.save(is_scored=True)
    assert room.scores("test_square")["dev"] == 2


def test_a_mark_that_no_longer_fits_the_points_is_not_exported_as_final(room):
    tab = room.grader().open("why", "dev").save("g1", "g2", "g3")
    tab.open("why", "cleo").save("g2")
    room.edit_source('"points": 4', '"points": 3')
    room.regrade()
    assert room.scores("why") == UNMARKED | {"cleo": 1}
    tab.open("why", "dev").save(*tab.screen.earlier.items)
    assert room.scores("why")["dev"] == 3


def test_an_answer_that_points_to_other_prose_is_shown_with_it_and_marked_alone(room):
    room.submit("ada", why="See above.")
    path = room.submit("ben", why="See above.")
    book = json.loads(path.read_text())
    book["cells"].insert(-3, markdown("My real reason.") | {"id": "mine"})
    save(path, book)
    room.regrade()
    tab = room.grader().open("why", "ben")
    assert tab.students == {"ben"} and "My real reason." in tab.html


def test_rival_versions_and_damaged_files_are_shown_without_the_students_name(room):
    whole = room.submit("ada", why="The first version.")
    whole.rename(whole.with_name("Adaline one.ipynb"))
    room.submit("ada", why="The second version.").rename(whole.with_name("adaline two.ipynb"))
    cut = room.submit("ben", why="What survives.")
    save(cut, cut.read_text()[:-400])
    room.regrade()
    tab = room.grader().open("why", "ada")
    assert tab.students == {"ada"} and "first version" in tab.html and "second version" in tab.html
    assert "adaline" not in (tab.html + room.site.home("ta1", {})).lower()
    assert "Adaline Simulated" in tab.open("why", "ada", shows_names=True).html
    assert "What survives." in tab.open("why", "ben").html
    (queued,) = (one for one in review_queue(room.state) if one.students == {"ben"})
    tab.open(cause=queued.cause.id)
    for _ in range(4):
        tab.save(is_scored=True, move="next")
    assert not tab.students and room.results()["ben"].status == "graded"


def test_a_mark_brings_the_late_penalty_in_the_gradebook_up_to_date(room):
    save(room.root / "nbgrader_config.py", "c = get_config()\nc.LateSubmissionPlugin.penalty_method = 'zero'")
    room.query("update assignment set duedate = '2025-12-31 00:00:00.000000'")
    room.grader().open("why", "dev").save("g1")
    assert room.query("select max(late_submission_penalty) from submitted_notebook") == [(3,)]


@pytest.mark.parametrize("seed", range(3))
def test_undoing_every_change_in_turn_goes_back_through_every_state(room, seed):
    rng, tab, states = random.Random(seed), room.grader(), []

    def state():
        return room.scores("why"), {student: one.comments for student, one in room.results().items()}

    for step in range(12):
        tab.open("why", rng.choice(["ada", "ben", "cleo", "dev"]))
        states.append(state())
        items = [item.id for item in tab.screen.rubric.items]
        if rng.random() < 0.35:
            tab.change_rubric(rng.random() < 0.3, **{rng.choice(items): rng.choice([None, step / 8]), f"n{step}": -0.5})
        elif len(tab.students) > 1 and rng.random() < 0.5:
            tab.take_out("ben")
        else:
            tab.save(*rng.sample(items, 2), comment=f"Step {step}")
    for before in reversed(states):
        tab.undo()
        assert state() == before
