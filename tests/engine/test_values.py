"""Values cross unchanged, and nothing that a sandbox sends can do worse than end the conversation."""

import collections
import datetime
import socket
from contextlib import suppress

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from autograder.engine.inside.denials import Denials
from autograder.engine.job import Report
from autograder.engine.sealed.calls import Lost
from autograder.engine.sealed.encoding import CONTAINERS, RECORDS, Decoder, Encoder
from autograder.engine.sealed.judge_side import JudgeSide
from autograder.engine.sealed.library_values import BUILDERS
from autograder.engine.sealed.shared_objects import SharedObjects
from autograder.engine.wire import Broken, Channel

keys = st.none() | st.booleans() | st.integers() | st.text(st.characters()) | st.binary() | st.fractions()
scalars = (
    keys
    | st.floats()
    | st.complex_numbers()
    | st.datetimes().map(lambda time: time.replace(fold=0))
    | st.dates()
    | st.timedeltas()
    | st.decimals()
)
plain = st.recursive(
    scalars | st.frozensets(st.integers(0, 5)) | st.builds(range, st.integers(0, 9)),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(keys, inner),
    max_leaves=12,
)


def across(value):
    def refuse(thing):
        raise TypeError(thing)

    data = msgspec.msgpack.decode(msgspec.msgpack.encode(Encoder(refuse, SharedObjects()).encode(value)))
    return Decoder(refuse, SharedObjects()).decode(data)


@given(plain)
def test_plain_data_arrives_as_it_left(value):
    assert repr(across(value)) == repr(value)


@given(
    arrays.arrays(arrays.scalar_dtypes() | arrays.unicode_string_dtypes(), arrays.array_shapes(min_dims=0, min_side=0))
)
def test_arrays_arrive_as_they_left(array):
    copy = across(array.T)
    assert (copy.dtype, copy.shape, copy.tobytes()) == (array.dtype, array.T.shape, array.T.tobytes())


@pytest.mark.parametrize(
    "value",
    [np.float32(1.5), np.bool_(True), np.str_(""), collections.Counter("aab"), {1: 2}.keys(), datetime.date.min],
)
def test_types_are_kept(value):
    assert (type(across(value)), across(value)) == (type(value), value)


def test_named_fields_and_cycles_are_kept():
    loop = [collections.namedtuple("Point", "x y")(1, 2)]
    loop.append(loop)
    copy = across(loop)
    assert copy[0].y == 2
    assert copy[1] is copy


def ask_and_get(data):
    """Call a student's function, whose process sends these bytes and ends."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.sendall(data)
        theirs.shutdown(socket.SHUT_WR)
        side = JudgeSide(Denials(), lines=frozenset(), classes=frozenset())
        side.begin_test(Channel(ours), None)
        try:
            side.ask("call", [1], np.ones(2), {}, abs)
        except Lost:
            assert side.lost
            return "lost"
        except BaseException as error:
            assert hasattr(error, "student_line"), "only an exception that the student claims may come through"
            return "raised"
        return "returned"


def framed(message):
    body = msgspec.msgpack.encode(message)
    return len(body).to_bytes(4) + body


words = [
    *CONTAINERS,
    *RECORDS,
    *BUILDERS,
    "frame",
    "exception class",
    "same",
    "array",
    "scalar",
    "tuple",
    "int",
    "str",
    "mine",
    "yours",
    "generator",
]
words += ["<f8", "|O", "<U9999999", "|V8", "call", "ValueError", "SystemExit", "exec", "UnicodeDecodeError"]
atoms = (
    st.sampled_from(words) | st.integers(-2, 5) | st.integers(-(2**63), 2**63) | st.binary(max_size=16) | st.booleans()
)
shaped = st.recursive(atoms, lambda inner: st.lists(inner, max_size=4) | st.tuples(st.sampled_from(words), inner))
raised = st.none() | st.tuples(st.lists(st.tuples(st.just("builtins"), st.sampled_from(words))), st.text(), st.text())
changes = st.lists(st.tuples(st.integers(-1, 4), st.lists(shaped, max_size=4)), max_size=2)
messages = st.tuples(st.just("Reply"), changes, st.tuples(shaped), st.none(), raised) | st.tuples(
    st.just("Request"), changes, st.lists(shaped), st.none(), atoms
)


@settings(max_examples=400)
@given(st.lists(messages.map(framed) | st.binary(), max_size=3).map(b"".join))
def test_no_bytes_crash_or_hang_the_judge(data):
    assert ask_and_get(data) in ("lost", "raised", "returned")


@pytest.mark.parametrize(
    ("data", "ending"),
    [
        (framed(["Reply", [], [1]]), "returned"),
        (framed(["Reply", [], [], None, [[["builtins", "ValueError"]], "", ""]]), "raised"),
        (framed(["Reply", [], [], None, [[["builtins", "SystemExit"]], "", ""]]), "raised"),
        (b"\xff\xff\xff\xff", "lost"),
        ((100_009).to_bytes(4) + b"\x93\xa5Reply\x90" + b"\x91" * 100_000 + b"\x01", "lost"),
        (framed(["Reply", [], [["array", ["<f8", [2**40, 2**20], b"", True]]]]), "lost"),
        (framed(["Reply", [], [["array", ["O", [1], b"\x41" * 8, True]]]]), "lost"),
        (framed(["Reply", [], [["fraction", ["1e999999999"]]]]), "lost"),
    ],
    ids=range(8),
)
def test_known_hostile_replies(data, ending):
    assert ask_and_get(data) == ending


@given(
    st.binary() | shaped.map(framed) | st.dictionaries(st.sampled_from(Report.__struct_fields__), shaped).map(framed)
)
def test_a_report_is_valid_or_refused(data):
    ours, theirs = socket.socketpair()
    with ours, theirs, suppress(Broken):
        theirs.sendall(data)
        theirs.close()
        assert isinstance(Channel(ours).receive(Report, limit=10_000), Report)
