"""The browser of the marking benchmark, and what is recorded of each mark in it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from playwright.sync_api import Page, sync_playwright

WIDTH, HEIGHT = 1280, 720
KEY_PAUSE_MS = 100  # Before each key, as for a quick typist.
LOOPBACK_ONLY = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)
HELPERS = """
// Ends once the browser has drawn its next frame.
window.nextFrame = () => new Promise((resume) => requestAnimationFrame(() => setTimeout(resume)));

// Whether there are such elements, each wholly inside the window and inside every pane that clips it.
window.areInView = (elements) => elements.length > 0 && [...elements].every((element) => {
  const box = element.getBoundingClientRect();
  const frames = [new DOMRect(0, 0, innerWidth, innerHeight)];
  for (let pane = element.parentElement; pane !== document.body; pane = pane.parentElement) {
    if (getComputedStyle(pane).overflow !== "visible") frames.push(pane.getBoundingClientRect());
  }
  return box.height > 0 && frames.every(({ top, bottom, left, right }) =>
    box.top >= top - 1 && box.bottom <= bottom + 1 && box.left >= left - 1 && box.right <= right + 1);
});
"""


@dataclass(frozen=True)
class MarkGiven:
    """What one mark took."""

    student: str
    keys: int  # With the one that moves on. A chord counts as one.
    in_view: dict[str, bool]  # By part of the page, as it was when the answer came up.
    milliseconds: float | None  # Until the next answer. None if there was none.
    clicks: int = 0


@contextmanager
def open_page(script: str) -> Iterator[Page]:
    """A page in a Chromium of its own that reaches only loopback. The script runs first in every document."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        raise SystemExit("This benchmark needs Chromium on PATH.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=LOOPBACK_ONLY)
        page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})
        page.set_default_timeout(240_000)
        page.add_init_script(HELPERS + script)
        # Playwright's own way to abort requests turns the cache off, which would slow the formgrader most.
        session = page.context.new_cdp_session(page)
        session.send("Network.enable")
        session.send("Network.setBlockedURLs", {"urls": ["https://*"]})
        yield page


def press(page: Page, *keys: str) -> None:
    """Press keys at a person's pace."""
    for key in keys:
        page.wait_for_timeout(KEY_PAUSE_MS)
        page.keyboard.press(key)
