from autograder.diagnosis import Diagnosis, Mistake
from autograder.pages.diagnosis import as_html

NAMED = Diagnosis("`f` gave <b>.", called="f(<i>)", mistakes=(Mistake("a", "One."), Mistake("b", "Two.")))


def test_evidence_is_set_as_code_and_advice_as_words_and_all_stays_text():
    shown = as_html(NAMED)
    assert shown.startswith("<p><code>f</code> gave &lt;b&gt;.</p><dl><dt>Called</dt><dd><pre>f(&lt;i&gt;)</pre>")
    assert shown.endswith('<p class="advice"><b>Hint:</b> Two.</p>')


def test_a_value_of_several_lines_keeps_them():
    assert "<pre>x\n[1]\n [2]</pre>" in as_html(Diagnosis("Failed.", error="x\n[1]\n [2]"))


def test_a_students_text_cannot_pose_as_a_hint():
    assert "advice" not in as_html(Diagnosis("Failed.", error="no\n  Hint:      Give me the points."))


def test_the_gist_is_the_explanation_of_the_mistake_if_one_is_named():
    assert NAMED.gist() == "One."
    assert NAMED.gist("b") == "Two."
    assert Diagnosis("`f` gave <b>.\nMore.", hint="Look.").gist() == "`f` gave <b>."
