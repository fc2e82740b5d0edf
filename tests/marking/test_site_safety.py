"""Neither a student's work nor another site can act in a grader's browser."""

import json

import pytest
from hostile import LIVE_PARTS, MARKUP, RUN, hostile_cells
from marking.team import RunningSite, course_with_guide, graded_class, grader_at, own_server
from playwright.sync_api import expect
from support import code, save

pytestmark = [pytest.mark.slow, pytest.mark.browser]
TAG = f"<img src=x onerror={RUN}>"
CONTROLS = (
    '<button data-do="full">Spoof</button> <b data-do="full" data-change="0" class="badge passed">Spoof</b> '
    '<input id="adjustment" value="4"> <p id="score">Spoof</p> <label for="comment">Spoof</label> '
    '<dialog open>Spoof</dialog> <a href="history">Spoof</a> <img name="getElementById" alt="Spoof">'
)
SPOOFS = """.content :is([id], [name], [for], [data-do], [data-change], .badge, button, input, dialog,
    a[href]:not([href^=http], [href^=mailto]))"""


@pytest.fixture
def elsewhere():
    """Another site's address, and the paths that it was asked for."""
    asked = []

    def answer(request):
        asked.append(request.path)
        return 200, [("Content-Type", "text/html")], b"<!DOCTYPE html><link rel=icon href=data:,>"

    with own_server(answer) as address:
        yield address, asked


def hostile_class(root, address):
    room, cells = course_with_guide(root), hostile_cells(address)
    texts = [CONTROLS, *(text.replace("SITE", address) for text in MARKUP)]
    outputs = [output["data"] for cell in cells for output in cell.get("outputs", []) if "data" in output]
    displaying = code(f"for data in {[{'text/html': CONTROLS}, *outputs]!r}:\n    display(data, raw=True)")
    for number, who in enumerate(["one", "two", TAG]):
        square = f"def square(x):\n    return {TAG!r}  # {number} </pre>{TAG}"
        path = room.submit(who, why="\n\n".join(texts[number:]), square=square, double=f"raise OSError({TAG!r})")
        book = json.loads(path.read_text())
        book["cells"][-1:-1] = [*cells, displaying] if who == "one" else []
        save(path, book)
    for number in range(2):  # Rival versions, and no file of the right name.
        path = room.submit("rivals", why=f"{number} {CONTROLS}{TAG}", square=f"square = {number}  # {TAG}")
        path.rename(path.with_name(f"{number}{TAG}.ipynb"))
    save(path.with_name(f'"{TAG}.html'), f"<script>{RUN}</script>")
    room.submit("broken").write_text(TAG)
    save(root / f"submitted/broken/hw/{TAG}.html", f"<script>{RUN}</script>")
    room.grade()
    return room


def test_nothing_of_a_students_runs_fetches_or_poses_as_a_control(browser, tmp_path, elsewhere):
    address, asked = elsewhere
    seen, complaints, requests = set(), [], []

    def check():
        assert [part for one in ada["main, dialog"].all() for part in one.evaluate(LIVE_PARTS)] == []
        assert ada[SPOOFS].count() == 0
        assert not ada.page.evaluate("window.ran")
        parts = ("#members", "#files", "#cause", "#nearby .output", ".version h3", "#queue", "#answers", "#student")
        seen.update(part for part in parts if ada[part].count())

    def addresses(selector):
        return [ada.link + link.get_attribute("href") for link in ada[selector].all()]

    with RunningSite(hostile_class(tmp_path, address)) as site, grader_at(browser, site.links["ada"]) as ada:
        ada.page.on("console", lambda message: complaints.append(message.text))
        ada.page.on("request", lambda request: requests.append(request.url))
        ada.page.reload()
        check()
        screens = addresses("#queue a")
        for listing in addresses("a[href^=answers]"):
            ada.page.goto(f"{listing}&names=1")
            check()
            screens += addresses("a.excerpt")
        for screen in screens:
            ada.page.goto(screen)
            ada.wait()
            ada.press("n", "w")
            check()
            for download in addresses("#files a"):
                headers = ada.page.request.get(download).headers
                assert headers["content-type"] == "application/octet-stream"
                assert headers["content-disposition"].startswith('attachment; filename="file-')
    assert len(seen) == 8, seen
    assert asked == []
    assert [url for url in requests if not url.startswith((ada.link, "data:"))] == []
    assert [text for text in complaints if "Content Security Policy" in text] == []


def test_another_site_cannot_use_a_link_and_the_policy_stops_what_gets_into_a_page(browser, tmp_path, elsewhere):
    address, asked = elsewhere
    with RunningSite(graded_class(tmp_path)) as site, grader_at(browser, site.links["ada"]) as ada:
        ada.begin().press("1", "Enter")
        marked = site.scores()
        with ada.page.expect_console_message(lambda message: "script-src" in message.text):
            html = f'<img src="{address}/a.png" onerror="{RUN}">'
            ada["#answer"].evaluate("(pane, html) => { pane.innerHTML = html }", html)
        assert (ada.page.evaluate("window.ran"), asked) == (None, [])

        ada.page.goto(address)
        undo, body = f"{ada.link}do/undo", json.dumps({"tab": "a" * 32, "change": "b" * 32})
        attempt = "([url, options]) => fetch(url, options).then(reply => reply.status, () => 0)"
        for mode in ("cors", "no-cors"):
            for kind in ("application/json", "text/plain"):
                options = {"method": "POST", "mode": mode, "body": body, "headers": {"Content-Type": kind}}
                assert ada.page.evaluate(attempt, [undo, options]) == 0
        assert ada.page.evaluate(attempt, [ada.link, {}]) == 0
        with ada.page.expect_console_message(lambda message: "frame-ancestors" in message.text):
            ada.page.set_content(f'<iframe src="{ada.link}"></iframe>')
        field = f"""<input name='{body[:-1]}, "padding": "' value='"}}'>"""
        ada.page.set_content(f'<form method=post enctype=text/plain action="{undo}">{field}<button>Go</button></form>')
        ada["button"].click()
        expect(ada["body"]).to_contain_text("came from another site")
        assert site.scores() == marked != {}
        assert site.request("POST", f"{site.path()}do/undo", body).status == 200  # It was only the sender.
        assert site.scores() == {}
