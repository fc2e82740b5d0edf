"""Gradescope: a `submission_123/` folder for each submission, and a YAML file that says whose it is."""

import re
from typing import Any

import yaml

from autograder.course.times import read_times
from autograder.disk import MB
from autograder.disk.zips import ZipMember
from autograder.errors import InputError
from autograder.lms.archive import Archive
from autograder.lms.model import Attempt, Download, Identity, UploadedFile

NAME = re.compile(r"(?P<folder>submission_(?P<number>[0-9]{1,20}))/(?P<file>.+)", re.DOTALL)
METADATA = "submission_metadata.yml"
MAX_METADATA_MB = 200
_MAX_DEPTH = 100
_AGAIN = "Export the submissions from Gradescope again. Nothing was imported."
# The base loader leaves every value as text, so a student number keeps its leading zeros, and it ignores Ruby's tags.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def read(archive: Archive, matches: list[tuple[ZipMember, re.Match[str]]]) -> Download:
    """Make an attempt of each submission's folder. One that the metadata gives to nobody is left unplaced."""
    # Only the metadata beside the folders is Gradescope's. A file of that name inside a folder is a student's.
    top = min((entry.path[: match.start()] for entry, match in matches), key=len)
    metadata = _read_metadata(archive, top + METADATA)
    history = _history(metadata)
    submissions = {
        match["folder"]: _value(metadata, match["folder"]) or history.get(match["folder"]) for _, match in matches
    }
    times = read_times(_text(submission, "created_at") for submission in submissions.values())
    attempts: dict[str, Attempt] = {}
    for entry, match in matches:
        folder = match["folder"]
        if folder not in attempts:
            time = times[_text(submissions[folder], "created_at")]
            attempts[folder] = Attempt(authors=_authors(submissions[folder]), order=int(match["number"]), time=time)
            attempts[folder].is_superseded = not _value(metadata, folder)
        attempts[folder].uploads.append(UploadedFile(match["file"], entry))
    ownerless = [folder for folder, attempt in attempts.items() if not attempt.authors]
    return Download(
        system="gradescope",
        attempts=[attempt for attempt in attempts.values() if attempt.authors],
        unplaced=[f"{folder}/: {METADATA} names no student for it" for folder in ownerless],
    )


def _history(metadata: Any) -> dict[str, Any]:
    """The submissions that the active ones replaced, by the folder that each would have."""
    history = {}
    for active in metadata.values() if isinstance(metadata, dict) else ():
        listed = _value(active, "history")
        for past in listed if isinstance(listed, list) else ():
            submitters = _value(past, "submitters") or _value(active, "submitters")
            folder = f"submission_{_text(past, 'id')}"
            history[folder] = {"submitters": submitters, "created_at": _text(past, "created_at")}
    return history


def _read_metadata(archive: Archive, path: str) -> Any:
    """Load the YAML file, within limits on its size and depth."""
    where = f"{archive.name}, {METADATA}"
    entry = next((entry for entry in archive.entries if entry.path == path), None)
    if not entry:
        raise InputError(where, "This file, which says whose each submission is, is missing.", _AGAIN)
    if entry.size > MAX_METADATA_MB * MB:
        raise InputError(where, f"This file is larger than the limit of {MAX_METADATA_MB} MB.", _AGAIN)
    data = archive.read(entry)
    try:
        if _is_nested_too_deep(data):
            raise InputError(where, f"This file is nested more than {_MAX_DEPTH} deep.", _AGAIN)
        return yaml.load(data, _LOADER)
    except yaml.YAMLError as error:
        raise InputError(where, f"This is not valid YAML: {' '.join(str(error).split())}", _AGAIN) from None


def _is_nested_too_deep(data: bytes) -> bool:
    depth = 0
    for event in yaml.parse(data, _LOADER):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth > _MAX_DEPTH:
            return True
    return False


def _authors(submission: Any) -> tuple[Identity, ...]:
    people = _value(submission, "submitters")
    if not isinstance(people, list):
        return ()
    authors = []
    for person in people:
        number, email, name = (_text(person, key) for key in ("sid", "email", "name"))
        if number or email or name:
            authors.append(Identity(id=number or email or name, number=number, email=email, name=name))
    return tuple(authors)


def _value(mapping: Any, key: str) -> Any:
    """The value of a key, which Ruby may have written as `:key`. None if there is none, or this is no mapping."""
    return mapping.get(f":{key}", mapping.get(key)) if isinstance(mapping, dict) else None


def _text(mapping: Any, key: str) -> str:
    """The value of a key as text. Empty if it is null or no text."""
    value = _value(mapping, key)
    return value.strip() if isinstance(value, str) and value not in ("~", "null") else ""
