"""Which answers each grader has open, so that no two are handed the same one."""

import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

HOLD_SECONDS = 180  # An open page renews its hold. A browser may slow a hidden page's timers to one a minute.
LEAVING_SECONDS = 10  # Long enough for a page to be reloaded.


class Hold(Struct, frozen=True):
    """The answers that are open in one tab of a browser."""

    grader: str
    question: str
    answers: frozenset[str]
    until: float


class Holds:
    """The holds of all tabs. They are kept in a file, so that they outlast a restart of the server."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._by_tab: dict[str, Hold] = {}
        with suppress(OSError, msgspec.MsgspecError):
            saved = msgspec.json.decode(path.read_bytes(), type=dict[str, Hold])
            # Pages could not renew their holds while the server was down.
            self._by_tab = {tab: replace(hold, until=hold.until + HOLD_SECONDS) for tab, hold in saved.items()}

    def take(self, tab: str, grader: str, question: str, answers: Iterable[str]) -> None:
        """Hold these answers for a tab, in the place of any that it held."""
        self._by_tab[tab] = Hold(grader, question, frozenset(answers), time.time() + HOLD_SECONDS)
        self._save()

    def let_go(self, tab: str, *, after: float = 0) -> None:
        """End a tab's hold, now or some seconds from now."""
        if hold := self._by_tab.get(tab):
            self._by_tab[tab] = replace(hold, until=min(hold.until, time.time() + after))
            self._save()

    def of_others(self, tab: str) -> dict[tuple[str, str], str]:
        """The grader who has each answer open in another tab, by the ids of the question and the answer."""
        holds = (hold for other, hold in self._live().items() if other != tab)
        return {(hold.question, answer): hold.grader for hold in holds for answer in hold.answers}

    def graders_on(self, question: str) -> list[str]:
        """Those who have an answer to this question open."""
        return sorted({hold.grader for hold in self._live().values() if hold.question == question})

    def _live(self) -> dict[str, Hold]:
        now = time.time()
        return {tab: hold for tab, hold in self._by_tab.items() if hold.until > now}

    def _save(self) -> None:
        self._by_tab = self._live()
        # A tab that has said it is leaving must not get more time from a restart.
        staying = {tab: hold for tab, hold in self._by_tab.items() if hold.until > time.time() + LEAVING_SECONDS}
        with suppress(OSError):  # Without the file, two graders may meet after a restart. Neither can undo the other.
            fresh = self._path.with_suffix(".new")
            fresh.write_bytes(msgspec.json.encode(staying))
            fresh.replace(self._path)  # The server may be killed at any moment.
