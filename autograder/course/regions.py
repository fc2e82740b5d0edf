"""Takes the marked regions out of a cell's text, as nbgrader does for a release."""


def without_regions(text: str, *regions: tuple[str, str]) -> str:
    """The text less each region between a begin and an end marker, and less the marker lines."""
    kept = []
    awaited = None  # The end marker of the region that is open.
    for line in text.split("\n"):
        if awaited:
            if awaited in line:
                awaited = None
            continue
        awaited = next((end for begin, end in regions if begin in line), None)
        if not awaited:
            kept.append(line)
    return "\n".join(kept)
