import pytest
from support import code, written

from autograder.gradebook.students import Person
from autograder.marking.anonymity import STAND_IN, NameMask, is_name_cell

MAX = Person("mq41", "Max", "Quill", "mq@example.edu")


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("MaxQuill_hw.pdf", "X_hw.pdf"),
        ("hw1-QUILL2.ipynb", "hw1-X2.ipynb"),
        ("a_maxquill.zip", "a_X.zip"),
        ("myMaxFinal mq41.py", "myXFinal X.py"),
        ("maximum.py", "maximum.py"),
    ],
)
def test_a_files_name_loses_the_students(name, shown):
    assert NameMask(MAX).text(name).replace(STAND_IN, "X") == shown


def test_code_and_answers_keep_words_that_only_look_like_the_name():
    mask = NameMask(MAX)
    assert mask.cell(code("max(a)  # by Max"))["source"] == f"max(a)  # by {STAND_IN}"
    assert mask.cell(written("q", "Max pooling. MAX QUILL"))["source"] == f"Max pooling. {STAND_IN}"


def test_a_name_that_only_the_notebook_has_is_hidden_too():
    header = code('NAME = "Una Vale"\nCOLLABORATORS = ""')
    printing = code("print(NAME)") | {"outputs": [{"output_type": "stream", "text": ["by Una Vale"]}]}
    mask = NameMask(Person("1001"), [header, printing])
    assert "Vale" not in str([mask.cell(header), mask.cell(printing)])
    assert NameMask(None, [header]).cell(header) == header
    assert not is_name_cell(code("name = 'iris'\nload(name)"))
