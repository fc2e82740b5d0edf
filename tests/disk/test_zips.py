import io
import stat
import zipfile

import pytest

from autograder.disk.zips import DamagedZip, EncryptedZip, UnusualCompression, ZipReader, most_entries


def packed(files, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def members(data):
    return ZipReader(io.BytesIO(data)).members


def read_first(data, **options):
    archive = ZipReader(io.BytesIO(data))
    return archive.read(archive.members[0], **options)


def with_listed_field(data, offset, value):
    """The zip with other bytes at this offset into the first entry of its table of contents."""
    start = data.index(b"PK\x01\x02") + offset
    return data[:start] + value + data[start + len(value) :]


def test_names_are_the_same_whichever_system_wrote_them():
    data = packed({"ZoXX/a": "", "Zoe\u0308\\a": "", "./Zoë/a": ""}).replace(b"ZoXX", "Zoë".encode())
    assert [member.path for member in members(data)] == ["Zoë/a"] * 3


def test_folders_are_counted_but_not_listed():
    data = packed({"./": "", "a/": "", "b\\": "", "a/c": ""})
    assert [member.path for member in members(data)] == ["a/c"]
    assert ZipReader(io.BytesIO(data)).entry_count == most_entries(data) == 4


@pytest.mark.parametrize(
    ("name", "climbs_out", "is_absolute"),
    [
        ("a/../../b", True, False),
        ("..\\b", True, False),
        ("/b", False, True),
        ("C:\\b", False, True),
        ("a..b", False, False),
    ],
)
def test_unsafe_paths_are_marked(name, climbs_out, is_absolute):
    [member] = members(packed({name: ""}))
    assert (member.climbs_out, member.is_absolute) == (climbs_out, is_absolute)


def test_a_link_is_marked():
    link = zipfile.ZipInfo("link")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    assert [member.is_link for member in members(packed({link: "a", "a": ""}))] == [True, False]


@pytest.mark.parametrize("declared", [0, 10])
def test_a_member_larger_than_declared_is_damaged(declared):
    with pytest.raises(DamagedZip):
        read_first(with_listed_field(packed({"a": "0" * 1000}), 24, declared.to_bytes(4, "little")))


def test_a_zip_that_is_cut_short_is_damaged():
    with pytest.raises(DamagedZip):
        members(packed({"a": "work"})[:-30])


def test_an_encrypted_member_is_refused():
    with pytest.raises(EncryptedZip):
        read_first(with_listed_field(packed({"a": "work"}), 8, b"\x01"))


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_other_compression_is_read_only_on_request(method):
    data = packed({"a": "work"}, method)
    with pytest.raises(UnusualCompression):
        read_first(data)
    assert read_first(data, any_compression=True) == b"work"
    with pytest.raises(DamagedZip):
        read_first(data[:35] + b"\xff" * 8 + data[43:], any_compression=True)
