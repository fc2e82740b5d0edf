"""A small course, and downloads and rosters in each LMS's form. Every name and id is made up."""

import csv
import io
import json
import shutil
import zipfile
from functools import cache

from support import answer, graded, notebook, run, save

from autograder.commands.import_ import import_download
from autograder.course.settings import load_course

CONFIG = """c = get_config()
c.CourseDirectory.course_id = "sample"
c.Exchange.root = "exchange"
c.LateSubmissionPlugin.penalty_method = "zero"
"""
DUE = "2026-03-05 00:00:00 UTC"

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Quiz (5530),HW 1 (5531),Current Score
    Points Possible,,,,,5.00,10.00,(read only)
"Quill, Mara",4821,00731,mquill,Sample A,4.00,,80.00
"Brandt, Zoë",4822,00732,zbrandt,Sample A,5.00,7.00,80.00
"山田, 花子",4823,00733,hyamada,Sample B,,3.00,30.00
"Absent, Abe",4824,00734,aabsent,Sample B,,9.00,90.00
"""
MOODLE = """\ufeffIdentifier,"Full name","Email address",Status,Group,Grade,"Maximum grade","Grade can be changed",\
"Last modified (submission)","Last modified (grade)","Feedback comments"
"Participant 70412","Mara Quill",mquill@example.org,Submitted,"Team Heron",,10.00,Yes,\
"Wednesday, 4 March 2026, 1:05 PM",-,"Good start, Mara."
"Participant 70413","Zoë Brandt",zbrandt@example.org,Submitted,"Team Heron",7.00,10.00,Yes,\
"Wednesday, 4 March 2026, 9:07 PM","Thursday, 5 March 2026, 8:00 AM",
"Participant 70414","花子 山田",hyamada@example.org,Submitted,"Team Wren",3.00,10.00,Yes,\
"Tuesday, 3 March 2026, 12:30 AM",-,"See me."
"Participant 70415","Abe Absent",aabsent@example.org,"No submission",,9.00,10.00,Yes,-,-,
"""
BLACKBOARD = """"Last Name","First Name","Username","Student ID","Total [Total Pts: up to 15 Score] |204800",\
"Quiz [Total Pts: 5 Score] |204815","Homework 1 [Total Pts: 10 Score] |204816"
"Quill","Mara","mquill","00731","4","4",""
"Brandt","Zoë","zbrandt","00732","12","5","7"
"山田","花子","hyamada","00733","3","","3"
"Absent","Abe","aabsent","00734","9","","9"
"""
BRIGHTSPACE = """OrgDefinedId,Username,Last Name,First Name,Quiz Points Grade <Numeric MaxPoints:5>,\
HW1 Points Grade <Numeric MaxPoints:10 Weight:20>,End-of-Line Indicator
#00731,#mquill,Quill,Mara,4,,#
#00732,#zbrandt,Brandt,Zoë,5,7,#
#00733,#hyamada,山田,花子,,3,#
#00734,#aabsent,Absent,Abe,,9,#
"""


def book(name, value):
    """The notebook `sums` (6 points) or `squares` (4). The right value is 1."""
    points = {"sums": 6, "squares": 4}[name]
    return json.dumps(notebook(answer(name, f"x = {value}"), graded(f"test_{name}", "assert x == 1", points)))


def receipt(who, when, *files):
    listed = "".join(f"\tOriginal filename: {original}\r\n\tFilename: {stored}\r\n\r\n" for original, stored in files)
    return (
        f"Name: {who}\r\nAssignment: Homework 1\r\nDate Submitted: {when}\r\nCurrent Grade: Needs Grading\r\n\r\n"
        f"Submission Field:\r\nNothing.\r\n\r\nComments:\r\nNothing.\r\n\r\nFiles:\r\n{listed}"
    )


def zipped(files, packed=(1980, 1, 1, 0, 0, 0)):
    """`files` maps a name or a ZipInfo to its content."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            info = zipfile.ZipInfo(name, packed) if isinstance(name, str) else name
            archive.writestr(info, content, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def table(text):
    return list(csv.reader(io.StringIO(text if isinstance(text, str) else text.decode(), newline="")))


def snapshot(folder):
    return {
        path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
        if not path.name.startswith("gradebook.db")
    }


@cache
def _built(root):
    save(root / "nbgrader_config.py", CONFIG)
    for name in ("sums", "squares"):
        save(root / f"source/hw1/{name}.ipynb", book(name, "1\n### BEGIN SOLUTION\n### END SOLUTION"))
    run(root, "nbgrader", "db", "assignment", "add", "hw1", "--duedate", DUE)
    run(root, "nbgrader", "generate_assignment", "hw1")
    return root


class Sample:
    """A fresh copy of the released course."""

    def __init__(self, factory):
        self.outside = factory.mktemp("sample")
        self.root = shutil.copytree(_built(factory.getbasetemp() / "lms-course"), self.outside / "course")

    @property
    def course(self):
        return load_course(self.root)

    def file(self, name, content):
        (self.outside / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return self.outside / name

    def take(self, files, roster=None, **options):
        download = self.file("download.zip", files if isinstance(files, bytes) else zipped(files))
        return import_download(
            self.course, "hw1", download, roster=roster and self.file("roster.csv", roster), **options
        )

    def students(self):
        return self.course.layout.students("submitted", "hw1")

    def folder(self, student):
        found = snapshot(self.root / "submitted" / student / "hw1")
        return {name: data.decode(errors="replace") for name, data in found.items() if data is not False}

    def work(self, student):
        control = ("timestamp.txt", "submission_secret.txt", "import_notes.txt")
        return {name: text for name, text in self.folder(student).items() if name not in control}

    def time(self, student):
        return self.folder(student)["timestamp.txt"].replace(".000000", "")

    def earlier(self, student):
        found = snapshot(self.root / ".autograder/imports/hw1/earlier" / student)
        return sorted(data.decode() for name, data in found.items() if name.endswith(".ipynb"))
