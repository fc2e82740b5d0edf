"""Collects what a cell prints and displays, within limits."""

import io
import os
import re
import sys
import tempfile
import warnings
from base64 import b64encode
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Literal

from autograder.disk import MB
from autograder.engine.job import (
    CODE,
    FROZEN,
    FROZEN_ROOM,
    TEXT_LIMIT,
    Display,
    ExecuteResult,
    Output,
    Report,
    Stream,
    Traceback,
)
from autograder.words import without_surrogates

StreamName = Literal["stdout", "stderr"]
CELL_TEXT, NOTEBOOK_TEXT = 100_000, MB  # The most characters that are kept of what is printed.
CELL_OUTPUTS = 500
CUT = "\n... Output truncated ...\n"
DESCRIPTORS: dict[StreamName, int] = {"stdout": 1, "stderr": 2}
_CELL_PATH = re.compile(rf"{os.path.dirname(CODE)}/(cell|test)-(\d+)\.py\+*")


def clean(text: str, limit: int = TEXT_LIMIT) -> str:
    """A text cut to `limit` and fit to send: a plain `str`, with no half of a surrogate pair."""
    return without_surrogates(str.__str__(text)[:limit])


def with_cell_names(text: str) -> str:
    """A traceback's or a warning's text, with `<cell 3>` in place of each cell's made-up path."""
    return _CELL_PATH.sub(r"<\1 \2>", text)


class RecordedStream(io.TextIOBase):
    """Stands for `sys.stdout` or `sys.stderr`, and hands what is written to the recorder."""

    encoding = "utf-8"

    def __init__(self, recorder: "Recorder", name: StreamName) -> None:
        self._recorder, self.name = recorder, name

    def write(self, text: str) -> int:
        """Record a text. Returns its length."""
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        self._recorder.write(self.name, text)
        return len(text)

    def writable(self) -> bool:
        """Always true."""
        return True

    def fileno(self) -> int:
        """The real descriptor, which the recorder captures too."""
        return DESCRIPTORS[self.name]

    def close(self) -> None:
        """Do nothing: a student who closes a stream must not silence, or fail, the cells that follow."""


class Recorder:
    """Collects a cell's outputs until `take` is called. What goes over a cell's or a notebook's allowance is cut."""

    def __init__(self, output_mb: int) -> None:
        self._output_mb = output_mb
        self._read_to = dict.fromkeys(DESCRIPTORS, 0)  # How much of each captured descriptor has been taken.
        self.in_worker = False  # In a process that the notebook forked, whose memory nobody will read.
        self.forget()

    def forget(self) -> None:
        """Drop all that is recorded, and start a notebook with its whole allowance."""
        self._display_room = self._output_mb * MB
        self._text_room = NOTEBOOK_TEXT
        self._frozen_room = FROZEN_ROOM
        self._reset()

    def _reset(self) -> None:
        """Start a cell."""
        self._outputs: list[Output] = []
        self._by_display_id: dict[str, Display] = {}
        self._frozen: dict[str, bytes] = {}
        self._cell_room = CELL_TEXT
        self._stderr = ""
        self._was_cut = False
        self._clear_next = False  # Whether the next output replaces all before it.

    def install(self) -> None:
        """Take over this process's `sys.stdout`, `sys.stderr` and warnings."""
        sys.stdout, sys.stderr = RecordedStream(self, "stdout"), RecordedStream(self, "stderr")
        warnings.showwarning = self._warn
        os.register_at_fork(after_in_child=lambda: setattr(self, "in_worker", True))

    def capture_descriptors(self) -> None:
        """In a new child: point descriptors 1 and 2 at files, to record what C libraries and subprocesses write."""
        self.in_worker = False
        for descriptor in DESCRIPTORS.values():
            if hasattr(os, "memfd_create"):
                file = os.memfd_create("output")
            else:
                with tempfile.TemporaryFile() as temporary:
                    file = os.dup(temporary.fileno())
            os.dup2(file, descriptor)
            os.close(file)

    def _warn(self, message: Any, category: type[Warning], filename: str, lineno: int, *_: Any, **__: Any) -> None:
        """Show a warning without counting it in the report's `stderr`, which can put a test in doubt."""
        text = with_cell_names(warnings.formatwarning(message, category, filename, lineno))
        self._add_text("stdout" if self.in_worker else "stderr", text)  # A worker's stderr would reach the report.

    def write(self, name: StreamName, text: str) -> None:
        """Record printed text."""
        if name == "stderr" and len(self._stderr) < TEXT_LIMIT:
            self._stderr = clean(self._stderr + text[:TEXT_LIMIT])
        self._add_text(name, text)

    def _add_text(self, name: StreamName, text: str) -> None:
        """Add text to the outputs, as far as there is room. A worker writes it to the captured descriptor instead."""
        if self.in_worker:
            with suppress(OSError):
                os.write(DESCRIPTORS[name], clean(text, CELL_TEXT).encode())
            return
        room = min(self._cell_room, self._text_room)
        if len(text) > room:
            self._was_cut = True
        if text := clean(text, room):
            self._cell_room -= len(text)
            self._text_room -= len(text)
            last = self._outputs[-1] if self._outputs and not self._clear_next else None
            if isinstance(last, Stream) and last.name == name:
                last.text += text
            else:
                self._add(Stream(name, text), 0)

    def _add(self, output: Output, size: int) -> None:
        """Add an output that takes `size` of the notebook's allowance, if there is room."""
        if self._clear_next:
            self.clear()
        if size > self._display_room or len(self._outputs) >= CELL_OUTPUTS:
            self._was_cut = True
        else:
            self._display_room -= size
            self._outputs.append(output)

    def display(self, data: Mapping[str, Any], metadata: Any, *, result: bool = False, display_id: str = "") -> None:
        """Record something displayed, in place of any output of this cell with the same `display_id`.

        Only text and pictures are kept, since the other MIME types need scripts to show. `result` says that it is the
        value of the cell's last expression.
        """
        texts = {
            clean(kind): b64encode(value).decode() if isinstance(value, bytes) else clean(value, sys.maxsize)
            for kind, value in data.items()
            if isinstance(kind, str) and isinstance(value, str | bytes)
        }
        output = ExecuteResult(texts, {}) if result else Display(texts, {})
        for kind in texts:
            with suppress(LookupError, TypeError, ValueError):
                output.metadata[kind] = {"width": int(metadata[kind]["width"]) % 10**5}
        if earlier := self._by_display_id.pop(display_id, None):
            self._remove([earlier])
        if display_id:
            self._by_display_id[display_id] = output
        self._add(output, _size(output))

    def keep_frozen(self, digest: str, table: bytes) -> str | None:
        """Record a frozen figure, if there is room. Returns what to display in place of its picture."""
        if len(table) > self._frozen_room or self.in_worker:
            return None
        self._frozen_room -= len(table)
        self._frozen[digest] = table
        return FROZEN + digest

    def error(self, output: Traceback) -> None:
        """Record a traceback."""
        self._add(output, sum(map(len, (output.evalue, *output.traceback))))

    def _remove(self, outputs: list[Any]) -> None:
        """Drop outputs, and give back the room that the displays among them took."""
        gone = {id(output) for output in outputs}
        displays = [output for output in self._outputs if id(output) in gone and isinstance(output, Display)]
        self._display_room += sum(map(_size, displays))
        self._outputs = [output for output in self._outputs if id(output) not in gone]

    def clear(self, *, wait: bool = False) -> None:
        """Drop the cell's outputs so far: at once, or with `wait` when the next one comes."""
        self._clear_next = wait
        if not wait:
            self._remove(self._outputs)

    def take(self) -> Report:
        """Return a report of everything recorded since the last call, and start the next cell."""
        self._clear_next = False
        for name, descriptor in DESCRIPTORS.items():
            with suppress(OSError):
                if written := os.pread(descriptor, CELL_TEXT, self._read_to[name]):
                    self._read_to[name] = os.fstat(descriptor).st_size
                    self.write(name, written.decode(errors="replace"))
        cut: list[Output] = [Stream("stdout", CUT)] if self._was_cut else []
        report = Report(outputs=self._outputs + cut, stderr=self._stderr, frozen=self._frozen)
        self._reset()
        return report


def _size(output: Display) -> int:
    """About how many bytes a display takes in a report."""
    return sum(len(kind) + len(text.encode()) for kind, text in output.data.items()) + 64
