"""A file that stays on disk acts as its bytes would."""

import hashlib
import os
import random

import msgspec
import pytest

from autograder.authoring.copies import SecretFiles
from autograder.disk.contents import MOST_HELD, PIECE_BYTES, ContentReader, FileOnDisk, occurrences, opened
from autograder.errors import InputError
from autograder.grading import fingerprints


@pytest.fixture
def on_disk(tmp_path):
    def write(data):
        digest = hashlib.sha256(data).digest()
        path = tmp_path / digest.hex()
        path.write_bytes(data)
        return FileOnDisk(str(path), len(data), digest)

    return write


def test_only_so_much_of_many_small_files_is_held(tmp_path):
    data, reader = os.urandom(100_000), ContentReader()
    (tmp_path / "image").write_bytes(data)
    contents = [reader.read(tmp_path / "image") for _ in range(100)]
    assert 0 < sum(len(one) for one in contents if isinstance(one, bytes)) <= MOST_HELD
    assert contents == [data] * 100
    assert (contents[-1] != data[::-1], bytes(contents[-1])) == (True, data)


@pytest.mark.parametrize("size", [255, 256, 65_535, 65_536, PIECE_BYTES + 1])
def test_stored_digests_are_those_of_the_bytes(on_disk, size):
    held = {"z": os.urandom(size), "m": b"small", "a": os.urandom(300)}
    files = held | {name: on_disk(held[name]) for name in "za"}
    expected = hashlib.sha256(msgspec.msgpack.encode((1, held, "end"), order="deterministic")).hexdigest()
    assert fingerprints.digest(1, files, "end") == expected
    assert fingerprints.of_materials(files, {}) == fingerprints.of_materials(held, {})


@pytest.mark.parametrize("change", ["same size", "longer", "removed", "pipe"])
def test_a_changed_file_is_never_read_as_if_it_were_the_same(on_disk, change):
    content = on_disk(b"abc")
    os.unlink(content.path)
    if change == "pipe":
        os.mkfifo(content.path)
    elif change != "removed":
        with open(content.path, "wb") as file:
            file.write(b"abd" if change == "same size" else b"abcd")
    with pytest.raises(InputError, match="changed or removed"):
        bytes(content)
    with pytest.raises(InputError, match="changed or removed"), opened(content):
        pass


@pytest.mark.parametrize("before_the_end", range(6))
def test_a_word_is_counted_once_where_two_pieces_meet(on_disk, before_the_end):
    assert occurrences(b"word", on_disk(bytes(PIECE_BYTES - before_the_end) + b"word...")) == 1


@pytest.mark.parametrize("size", [300, 2 * PIECE_BYTES + 5])
@pytest.mark.parametrize("line_break", [b"\n", b","])
def test_a_secret_is_found_across_pieces_and_line_endings(on_disk, size, line_break):
    text = random.Random(size).randbytes(size // 2).hex().encode().replace(b"a", line_break).strip()
    secrets = SecretFiles({"private/other": b"x\ny\n" * 100, "private/key": on_disk(b"\n" + text + b"\n\n")})
    windows, padding = text.replace(b"\n", b"\r\n"), b"#" * (PIECE_BYTES - 100)
    assert secrets.copied_in(on_disk(windows)) == "private/key"
    assert secrets.copied_in(on_disk(padding + windows + b"more")) == "private/key"
    assert secrets.copied_in(on_disk(padding + windows[:150] + b"?" + windows[151:] + b"more")) is None
