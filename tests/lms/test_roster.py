import csv
import io

import pytest
from lms_samples import BLACKBOARD, BRIGHTSPACE, CANVAS, MOODLE, table, zipped

from autograder.errors import InputError
from autograder.lms.model import Identity
from autograder.lms.roster import read_roster


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "roster.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_roster(tmp_path / "roster.csv")

    return read


def people(roster):
    return [row.identity for row in roster.rows]


def saved(rows, **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows(rows)
    return text.getvalue()


def workbook(rows):
    def cell(value):
        return f"<c><v>{value}</v></c>" if value[:1] == "4" else f'<c t="inlineStr"><is><t>{value}</t></is></c>'

    body = "".join(f"<row>{''.join(cell(value.replace('<', '&lt;')) for value in row)}</row>" for row in rows)
    schemas = "http://schemas.openxmlformats.org"
    relation = f"{schemas}/officeDocument/2006/relationships"
    link = f'<Relationships><Relationship Id="r1" Type="{relation}/%s" Target="%s"/></Relationships>'
    sheets = '<sheets><sheet name="Grades" sheetId="1" r:id="r1"/></sheets>'
    return zipped(
        {
            "_rels/.rels": link % ("officeDocument", "xl/workbook.xml"),
            "xl/workbook.xml": f'<workbook xmlns:r="{relation}">{sheets}</workbook>',
            "xl/_rels/workbook.xml.rels": link % ("worksheet", "worksheets/sheet1.xml"),
            "xl/worksheets/sheet1.xml": f"<worksheet><sheetData>{body}</sheetData></worksheet>",
        }
    )


ZOE = {"username": "zbrandt", "number": "00732", "first_name": "Zoë", "last_name": "Brandt"}
WAYS = {
    "semicolons": lambda rows: "sep=;\r\n" + saved(rows, delimiter=";"),
    "utf-16 tabs": lambda rows: saved(rows, delimiter="\t", quoting=csv.QUOTE_ALL).encode("utf-16"),
    "old mac lines": lambda rows: saved(rows, lineterminator="\r"),
    "title and gaps": lambda rows: saved(
        [["Sample course"], [], rows[0], [""] * 9, *rows[1:], [], ["Saved on Monday"]]
    ),
    "loud headers": lambda rows: saved([[f" {title.upper()} " for title in rows[0]], *rows[1:]]),
    "repeated rows": lambda rows: saved(rows + rows),
    "reversed columns": lambda rows: saved([row[::-1] for row in rows]),
    "total row": lambda rows: saved([*rows, ["Total", "", "", "", "9"]]),
    "xlsx": workbook,
}


@pytest.mark.parametrize(
    ("text", "zoe"),
    [
        (CANVAS, Identity(id="4822", name="Brandt, Zoë", **ZOE)),
        (MOODLE, Identity(id="70413", name="Zoë Brandt", email="zbrandt@example.org")),
        (BLACKBOARD, Identity(**ZOE)),
        (BRIGHTSPACE, Identity(**ZOE)),
    ],
    ids=["canvas", "moodle", "blackboard", "brightspace"],
)
@pytest.mark.parametrize("way", WAYS)
def test_a_roster_reads_the_same_however_it_is_saved(read, text, zoe, way):
    clean = people(read(text))
    assert (len(clean), clean[1]) == (4, zoe)
    other = read(WAYS[way](table(text.lstrip("\ufeff"))))
    assert (people(other), "10.00" in other.points) == (clean, text is CANVAS)


def test_excels_western_encoding(read):
    assert people(read("Username;First name\nzb;Zoë\n".encode("cp1252"))) == [Identity(username="zb", first_name="Zoë")]


@pytest.mark.parametrize("spelling", ["4821.0", '"4,821"', "'4821", '"=""4821"""', " 4821\u00a0"])
def test_an_id_that_a_spreadsheet_dressed_up(read, spelling):
    assert people(read(CANVAS.replace("4821", spelling)))[0].id == "4821"


def test_a_worksheet_in_another_language(read):
    header = "ID,Name,E-Mail,Status,Gruppe,Bewertung,Bestwertung,Änderbar,Geändert (Abgabe),Geändert (Note),Kommentar"
    roster = read("\n".join([header, *MOODLE.replace("Participant ", "Teilnehmer/in").splitlines()[1:]]))
    assert people(roster) == people(read(MOODLE))
    cells = [roster.cell(roster.rows[2], name) for name in ("grade", "maximum", "submitted", "comment")]
    assert cells == ["3.00", "10.00", "Tuesday, 3 March 2026, 12:30 AM", "See me."]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "No header row"),
        (bytes(range(256)), "No header row"),
        ("a,b\n1,2\n", "No header row"),
        ("Username,Email\n", "lists no students"),
        (CANVAS.replace("4822", "4821"), "row 4\n.*same id 4821"),
        (CANVAS.replace("00731", "1.23457E+11"), "rounded the id"),
        (CANVAS.replace('"Quill, Mara"', "Quill, Mara"), "row 3\n.*more cells"),
        (CANVAS.replace('"Quill, Mara"', '"Quill, Mara'), "row 3"),
        (zipped({"a_1_2_hw.ipynb": ""}), "cannot be read as a spreadsheet"),
    ],
    ids=range(9),
)
def test_a_bad_roster_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_a_student_may_have_the_name_of_a_totals_row(read):
    rows = [["Last Name", "First Name", "Username"], ["Total", "Ines", "itotal"], ["Average", "", "7.5"]]
    assert [person.username for person in people(read(saved(rows)))] == ["itotal"]
