"""Gradescope: a `submission_123/` folder for each submission, and a YAML file that says whose it is."""

import re
from typing import Any

import yaml

from autograder.disk import MB
from autograder.disk.zips import ZipMember
from autograder.errors import InputError
from autograder.lms.archive import Archive
from autograder.lms.model import Attempt, Download, Identity, Upload
from autograder.lms.times import read_stamps

NAME = re.compile(r"(?P<folder>submission_(?P<number>[0-9]{1,20}))/(?P<file>.+)", re.DOTALL)
METADATA = "submission_metadata.yml"
MAX_METADATA_MB = 200
_MAX_DEPTH = 100
_AGAIN = "Export the submissions from Gradescope again. Nothing was imported."
# The base loader leaves every value as text, so a student number keeps its leading zeros, and it ignores Ruby's tags.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def _metadata(archive: Archive, path: str) -> Any:
    entry, where = next((entry for entry in archive.entries if entry.path == path), None), f"{archive.name}, {METADATA}"
    if not entry:
        raise InputError(where, "This file, which says whose each submission is, is missing.", _AGAIN)
    if entry.size > MAX_METADATA_MB * MB:
        raise InputError(where, f"This file is larger than the limit of {MAX_METADATA_MB} MB.", _AGAIN)
    data, depth = archive.read(entry), 0
    try:
        for event in yaml.parse(data, _LOADER):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > _MAX_DEPTH:
                raise InputError(where, f"This file is nested more than {_MAX_DEPTH} deep.", _AGAIN)
        return yaml.load(data, _LOADER)
    except yaml.YAMLError as error:
        raise InputError(where, f"This is not valid YAML: {' '.join(str(error).split())}", _AGAIN) from None


def _get(mapping: Any, key: str) -> Any:
    return mapping.get(f":{key}", mapping.get(key)) if isinstance(mapping, dict) else None


def _text(mapping: Any, key: str) -> str:
    value = _get(mapping, key)
    return value.strip() if isinstance(value, str) and value not in ("~", "null") else ""


def _authors(submission: Any) -> tuple[Identity, ...]:
    people = _get(submission, "submitters")
    if not isinstance(people, list):
        return ()
    fields = [[_text(person, key) for key in ("sid", "email", "name")] for person in people]
    return tuple(
        Identity(id=sid or email or name, number=sid, email=email, name=name)
        for sid, email, name in fields
        if sid or email or name
    )


def read(archive: Archive, found: list[tuple[ZipMember, re.Match[str]]]) -> Download:
    # Only the file beside the folders is Gradescope's. One inside a folder is a student's.
    metadata = _metadata(archive, min((entry.path[: match.start()] for entry, match in found), key=len) + METADATA)
    submissions = {match["folder"]: _get(metadata, match["folder"]) for _, match in found}
    stamps = read_stamps(_text(submission, "created_at") for submission in submissions.values())
    attempts: dict[str, Attempt] = {}
    for entry, match in found:
        if (folder := match["folder"]) not in attempts:
            stamp = stamps[_text(submissions[folder], "created_at")]
            attempts[folder] = Attempt(authors=_authors(submissions[folder]), order=int(match["number"]), stamp=stamp)
        attempts[folder].uploads.append(Upload(match["file"], entry))
    unplaced = [f"{folder}/: {METADATA} names no student for it" for folder, one in attempts.items() if not one.authors]
    return Download(system="gradescope", attempts=[one for one in attempts.values() if one.authors], unplaced=unplaced)
