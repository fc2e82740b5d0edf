import re

import pytest

from autograder.diagnosis import Diagnosis
from autograder.pages import safe_html
from autograder.pages.diagnosis import as_html


def directions(html):
    return [" ".join(pair) for pair in re.findall(r'<(\w+) dir="(\w+)"', html)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("השגיאה גדלה, ולכן עוצרים.\n\nSo we stop.", ["p rtl", "p ltr"]),
        ("Overfitting يحدث عندما يحفظ النموذج البيانات.", ["p rtl"]),
        ("استخدمنا gradient descent with momentum", ["p rtl"]),
        ("The word שלום is one token here.", ["p ltr"]),
        ("`fit(X, y, a, b)` $a + b$ עובד", ["p rtl", "code ltr", "math ltr"]),
        ("- אחד\n- שניים\n- three\n- 4", ["ul rtl", "li rtl", "li rtl", "li ltr"]),
        ("| مدل | loss |\n|---|---|\n| خطی | 3 |", ["th rtl", "th ltr", "td rtl"]),
        ("# عنوان\n> اقتباس", ["h1 rtl", "blockquote rtl", "p rtl"]),
        ("```\nשם = 1\n```", ["pre ltr", "code ltr"]),
        ("Déjà vu, 你好 and `code`.", []),
    ],
)
def test_each_block_runs_the_way_of_its_own_words(text, expected):
    assert directions(safe_html.markdown(text)) == expected


def test_comments_and_hints_have_directions_too():
    assert directions(safe_html.prose("יפה מאוד, אבל למה?")) == ["p rtl"]
    assert directions(as_html(Diagnosis("שגוי.", called="f('א')", hint="בדקו את `axis` שוב."))) == [
        "p rtl",
        "p rtl",
        "code ltr",
    ]


def test_a_tag_inside_an_attribute_gains_nothing():
    shown = safe_html.html('<abbr title="<p>שלום</p>">שלום</abbr>')
    assert "dir=" not in shown
