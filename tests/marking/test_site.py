"""What a grader does on the marking page, in a real browser."""

import copy
import shutil

import pytest
from marking.team import RunningSite, graded_class, grader_at
from playwright.sync_api import expect

pytestmark = [pytest.mark.slow, pytest.mark.browser]
SQUARE = "#by-tests tbody tr:last-child th a"


@pytest.fixture(scope="module")
def unmarked(tmp_path_factory):
    return graded_class(tmp_path_factory.mktemp("unmarked"))


@pytest.fixture
def site(unmarked, tmp_path):
    room = copy.copy(unmarked)
    room.root = shutil.copytree(unmarked.root, tmp_path / "course")
    with RunningSite(room) as site:
        yield site


@pytest.fixture
def ada(browser, site):
    with grader_at(browser, site.links["ada"]) as grader:
        yield grader.begin()


@pytest.fixture
def ben(browser, site):
    with grader_at(browser, site.links["ben"]) as grader:
        yield grader


def changes(grader):
    return grader.page.request.get(f"{grader.link}history").text().count("<time ")


def test_a_stale_save_is_refused_and_shown_and_can_be_entered_again(site, ada, ben):
    who = ada.student
    ben.page.goto(ada.page.url.replace(ada.link, ben.link))
    expect(ben["#held"]).to_contain_text("ada has this answer open")
    ada.press("1", "Enter")
    ben.press("2", "c")
    ben.type("Mine.")
    ben.press("Control+Enter")
    expect(ben["#alert"]).to_contain_text("Your mark was not saved. ada saved this answer")
    assert (ben.student, ben.ticked, site.scores(), site.comments()) == (who, [1], {who: 2}, {})
    ben.reload()
    ben.press("w", "Escape", "m")
    assert ben.ticked == [2]
    ben.press("Enter")
    assert (site.scores(), site.comments()) == ({who: 1}, {who: "Mine."})


def test_paging_past_answers_writes_nothing_and_gives_no_zero(site, ada, ben):
    who = ada.student
    ben.page.goto(ada.page.url.replace(ada.link, ben.link))
    ben.wait()
    ada.press("1", "Enter")
    ben.press("ArrowRight", "ArrowLeft", "Enter", "Enter", "2", "2", "Enter", "a", "3", "Backspace", "Enter")
    assert (site.scores(), changes(ben)) == ({who: 2}, 1)
    commented = ben.student
    ben.press("c", "?", "Control+Enter")
    assert (site.scores(), site.comments()) == ({who: 2}, {commented: "?"})
    worthless = ben.student
    ben.press("0", "Enter")
    assert site.scores() == {who: 2, worthless: 0}


@pytest.mark.parametrize("failure", ["no connection", "a proxy's page", "a lost reply"])
def test_a_failed_save_is_shown_and_retried_and_counts_once(site, ada, failure):
    def fail(route):
        if failure == "a proxy's page":
            return route.fulfill(content_type="text/html", body="<h1>Log in</h1>")
        if failure == "a lost reply":
            route.fetch()
        return route.abort()

    who, is_failing = ada.student, True
    ada.page.route("**/do/save", lambda route: fail(route) if is_failing else route.fallback())
    ada.press("1", "c", "A")
    ada.page.keyboard.press("Control+Enter")
    expect(ada["#alert"]).to_contain_text("Not saved yet")
    ada.type("lost")
    ada["#items input"].last.click()
    assert (ada.student, ada.ticked, ada["#comment"].input_value()) == (who, [1], "A")
    is_failing = False
    ada.wait()
    expect(ada["#alert"]).to_be_hidden()
    assert ada.student != who
    assert (site.scores(), site.comments(), changes(ada)) == ({who: 2}, {who: "A"}, 1)


def test_a_reload_loses_no_typing_even_after_a_change_of_the_rubric(site, ada):
    who = ada.student
    ada.press("2", "a", "1", "c")
    ada.type("Half a thou")
    ada.reload()
    ada.press("r")
    ada.type("-1/2\tIs vag")
    ada.reload()
    expect(ada["#rubric [name=text]"].nth(3)).to_have_value("Is vag")
    ada["#rubric [name=text]"].nth(3).press("End")
    ada.type("ue")
    ada.press("Enter")
    expect(ada["#items"]).to_contain_text("Is vague")
    ada.reload()
    expect(ada["#rubric"]).to_be_hidden()
    ada.press("4", "Enter")
    assert (site.scores(), site.comments()) == ({who: 1.5}, {who: "Half a thou"})


def test_an_item_that_leaves_the_rubric_leaves_no_zero(site, ada):
    ada.press("3", "r", "Shift+Tab", "Enter", "Enter")
    expect(ada["#items input"]).to_have_count(2)
    ada.press("Enter")
    assert site.scores() == {}


def test_a_stale_or_faulty_rubric_is_refused_without_losing_it(ada, ben):
    ben.begin().press("r")
    ben.type("lots\tBen's item")
    ben.press("Enter")
    expect(ben["#rubric-problem"]).to_contain_text("is not a number")
    ada.press("r")
    ada.type("0\tAda's item")
    ada.press("Enter")
    ben.press("Shift+Tab", "1", "Enter")
    expect(ben["#rubric-problem"]).to_contain_text("1: Ben's item")
    expect(ben["#rubric [name=text]"].nth(3)).to_have_value("Ada's item")


def test_typed_points_are_read_rightly_or_refused(site, ada):
    for text, problem in {"1,500": "two ways", "15": "between 0 and 4", "-": "not a number"}.items():
        ada.press("Escape", "a", *text, "Enter")
        expect(ada["#alert"]).to_contain_text(problem)
        expect(ada["#adjustment"]).to_have_value(text)
    scores = {}
    assert site.scores() == scores
    for text, score in {"1,5": 1.5, "1/2": 0.5, "2 points": 2}.items():
        scores[ada.student] = score
        ada.press("Escape", "a", *text, "Enter")
    assert site.scores() == scores


def test_undo_takes_back_a_draft_step_by_step_and_then_a_mark(site, ada):
    who = ada.student
    ada.press("1", "Enter", "2", "c", *"Oops", "Escape", "u")
    assert (ada.ticked, ada["#comment"].input_value()) == ([2], "")
    ada.press("2", "u")
    assert (ada.ticked, site.scores()) == ([2], {who: 2})
    ada.press("u")
    assert (ada.ticked, site.scores()) == ([], {who: 2})
    ada.press("Control+z")
    assert (ada.student, ada.ticked, site.scores()) == (who, [], {})


def test_a_change_of_the_rubric_and_anothers_mark_can_be_taken_back(site, ada, ben):
    who = ada.student
    ada.press("3", "Enter", "r", *["Shift+Tab"] * 4, "3", "Enter")
    assert site.scores() == {who: 3}
    ada.press("u")
    assert site.scores() == {who: 1}
    ben.page.goto(f"{ben.link}history")
    ben["tr:has-text('Gave 1 / 4') button"].press("Enter")
    expect(ben["#changes"]).to_contain_text("Taken back by ben")
    assert site.scores() == {}


def test_earlier_comments_and_points_can_be_used_again(site, ada):
    for comment in ("Say why.", "Mind $x^2$."):
        ada.press("1", "2", "c", *comment, "Control+Enter")
    who = ada.student
    ada.press("s", "b", *"mind")
    expect(ada["#bank-list button:visible"]).to_have_count(1)
    ada.press("Enter")
    expect(ada["#preview math"]).to_be_visible()
    ada.press("Enter")
    assert (site.scores()[who], site.comments()[who]) == (3, "Mind $x^2$.")


def test_the_notebook_and_the_name_are_one_key_away(ada):
    who = ada.student
    ada.press("w")
    expect(ada["#notebook"]).to_contain_text("def double")
    assert "pupil" not in ada.page.content() + ada.page.url
    ada.press("1", "w", "n")
    expect(ada["#student"]).to_have_text(who)
    assert ada.ticked == []
    ada.press("n")
    assert "pupil" not in ada.page.content()
    ada.page.keyboard.press("l")
    expect(ada["#answers"]).to_contain_text("Essay number 4")
    assert "pupil" not in ada.page.content()


def test_a_member_is_taken_out_and_the_typing_stays_with_the_group(site, ada):
    ada.open(SQUARE).press("n")
    expect(ada["#size"]).to_contain_text("3 students")
    taken_out = ada["#student"].inner_text()
    ada.press("Shift+Digit1")
    expect(ada["#adjustment"]).to_have_value("")
    ada.press(*"1,5", "c", *"Near.", "Escape", "g", "Enter")
    expect(ada["#size"]).to_contain_text("2 students")
    ada.reload()
    expect(ada["#comment"]).to_have_value("Near.")
    ada.press("Enter")
    assert site.scores("test_square") == dict.fromkeys({"pupil00", "pupil01", "pupil02"} - {taken_out}, 1.5)
    expect(ada["#answer"]).to_contain_text("put back")
    expect(ada["#alert"]).to_be_hidden()


def test_typing_that_began_before_the_next_answer_came_is_ignored_whole(site, ada):
    who, held = ada.student, []
    ada.page.route("**/do/save", lambda route: held.append(route), times=1)
    ada.type("1\n")
    expect(ada["#status"]).to_have_text("Saving…")
    # The keys carry their own times, so that they are 100 ms apart however busy the machine is.
    keyboard, start = ada.page.context.new_cdp_session(ada.page), ada.page.evaluate("Date.now()") / 1000
    for position, key in enumerate("cuff"):
        event = {"type": "keyDown", "key": key, "text": key, "timestamp": start + position / 10}
        keyboard.send("Input.dispatchKeyEvent", event)
        if held:
            held.pop().continue_()
        ada.wait()
    expect(ada["#status"]).to_contain_text("were ignored")
    assert (ada.ticked, site.scores()) == ([], {who: 2})


def test_keys_work_in_another_alphabet_and_when_the_browser_stores_nothing(site, ada):
    ada.page.add_init_script("Storage.prototype.setItem = () => { throw new Error('full'); }")
    ada.reload()
    who = ada.student
    ada["#answer"].dispatch_event("keydown", {"key": "а", "code": "KeyF"})
    ada.press("Enter")
    assert site.scores() == {who: 4}


def test_the_mouse_marks_and_a_double_click_counts_once(site, ada):
    first = ada.student
    ada["#panel [data-do=full]"].click()
    ada["#items label"].last.click()
    ada.press("Enter")
    second = ada.student
    ada["#items label"].first.click()
    ada["#next"].click()
    ada.wait()
    third = ada.student
    ada.page.mouse.down(click_count=2)
    ada.page.mouse.up(click_count=2)
    ada.wait()
    assert ada.student == third
    ada["#none"].click()
    ada["a.home"].click()
    expect(ada["h1#left"]).to_contain_text("2 answers left")
    assert site.scores() == {first: 3, second: 2, third: 0}


def test_a_tablet_marks_by_touch(browser, site):
    with grader_at(browser, site.links["ada"], has_touch=True, viewport={"width": 820, "height": 1180}) as ada:
        ada["a.primary"].tap()
        who = ada.student
        for selector in ("#items label >> nth=0", "#items label >> nth=1", "#next"):
            ada[selector].tap()
        expect(ada["#status"]).to_contain_text("Gave 3 / 4")
    assert site.scores() == {who: 3}
