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
from autograder.engine.job import CODE, TEXT_LIMIT, Display, Output, Report, Result, Stream, Traceback

Name = Literal["stdout", "stderr"]
CELL_TEXT, NOTEBOOK_TEXT, CELL_OUTPUTS = 100_000, MB, 500
CUT = "\n... Output truncated ...\n"
DESCRIPTORS: dict[Name, int] = {"stdout": 1, "stderr": 2}
_CELL_PATH = re.compile(rf"{os.path.dirname(CODE)}/(cell|test)-(\d+)\.py\+*")
_SURROGATES = re.compile("[\ud800-\udfff]")


def clean(text: str, limit: int = TEXT_LIMIT) -> str:
    text = str.__str__(text)[:limit]
    return text if text.isascii() else _SURROGATES.sub("\ufffd", text)


def with_cell_names(text: str) -> str:
    """A traceback's or a warning's text, with `<cell 3>` in place of each cell's made-up path."""
    return _CELL_PATH.sub(r"<\1 \2>", text)


class Writer(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, recorder: "Recorder", name: Name) -> None:
        self._recorder, self.name = recorder, name

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        self._recorder.write(self.name, text)
        return len(text)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return DESCRIPTORS[self.name]

    def close(self) -> None:
        """A student who closes a stream must not silence, or fail, the cells that follow."""


class Recorder:
    def __init__(self, output_mb: int) -> None:
        self._output_mb = output_mb
        self._read_to = dict.fromkeys(DESCRIPTORS, 0)
        self.in_worker = False  # In a process that the notebook forked, whose memory nobody will read.
        self.forget()

    def forget(self) -> None:
        """Start a notebook, with all of its allowance."""
        self._room, self._text_room = self._output_mb * MB, NOTEBOOK_TEXT
        self._reset()

    def _reset(self) -> None:
        self._outputs: list[Output] = []
        self._named: dict[str, Display] = {}
        self._cell_room, self._stderr, self._cut, self._clear_next = CELL_TEXT, "", False, False

    def install(self) -> None:
        sys.stdout, sys.stderr = Writer(self, "stdout"), Writer(self, "stderr")
        warnings.showwarning = self._warn
        os.register_at_fork(after_in_child=lambda: setattr(self, "in_worker", True))

    def capture_descriptors(self) -> None:
        """Begin in a child of the server: also take what C libraries and subprocesses write."""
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
        text = with_cell_names(warnings.formatwarning(message, category, filename, lineno))
        self._stream("stdout" if self.in_worker else "stderr", text)  # It must not count as text on stderr.

    def write(self, name: Name, text: str) -> None:
        if name == "stderr" and len(self._stderr) < TEXT_LIMIT:
            self._stderr = clean(self._stderr + text[:TEXT_LIMIT])
        self._stream(name, text)

    def _stream(self, name: Name, text: str) -> None:
        if self.in_worker:
            with suppress(OSError):
                os.write(DESCRIPTORS[name], clean(text, CELL_TEXT).encode())
            return
        room = min(self._cell_room, self._text_room)
        self._cut |= len(text) > room
        if text := clean(text, room):
            self._cell_room -= len(text)
            self._text_room -= len(text)
            last = self._outputs[-1] if self._outputs and not self._clear_next else None
            if isinstance(last, Stream) and last.name == name:
                last.text += text
            else:
                self._add(Stream(name, text), 0)

    def _add(self, output: Output, size: int) -> None:
        if self._clear_next:
            self.clear()
        if size > self._room or len(self._outputs) >= CELL_OUTPUTS:
            self._cut = True
        else:
            self._room -= size
            self._outputs.append(output)

    def display(self, data: Mapping[str, Any], metadata: Any, *, result: bool = False, name: str = "") -> None:
        """Keeps text and pictures. The rest of a bundle needs scripts to show."""
        texts = {
            clean(kind): b64encode(value).decode() if isinstance(value, bytes) else clean(value, sys.maxsize)
            for kind, value in data.items()
            if isinstance(kind, str) and isinstance(value, str | bytes)
        }
        output = (Result if result else Display)(texts, {})
        for kind in texts:
            with suppress(LookupError, TypeError, ValueError):
                output.metadata[kind] = {"width": int(metadata[kind]["width"]) % 10**5}
        if earlier := self._named.pop(name, None):
            self._remove([earlier])
        if name:
            self._named[name] = output
        self._add(output, _size(output))

    def error(self, output: Traceback) -> None:
        self._add(output, sum(map(len, (output.evalue, *output.traceback))))

    def _remove(self, outputs: list[Any]) -> None:
        gone = {id(output) for output in outputs}
        self._room += sum(_size(item) for item in self._outputs if id(item) in gone and isinstance(item, Display))
        self._outputs = [output for output in self._outputs if id(output) not in gone]

    def clear(self, *, wait: bool = False) -> None:
        self._clear_next = wait
        if not wait:
            self._remove(self._outputs)

    def take(self) -> Report:
        """Everything since the last call."""
        self._clear_next = False
        for name, descriptor in DESCRIPTORS.items():
            with suppress(OSError):
                if written := os.pread(descriptor, CELL_TEXT, self._read_to[name]):
                    self._read_to[name] = os.fstat(descriptor).st_size
                    self.write(name, written.decode(errors="replace"))
        cut: list[Output] = [Stream("stdout", CUT)] if self._cut else []
        report = Report(outputs=self._outputs + cut, stderr=self._stderr)
        self._reset()
        return report


def _size(output: Display) -> int:
    return sum(len(kind) + len(text.encode()) for kind, text in output.data.items()) + 64
