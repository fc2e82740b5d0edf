"""Recognises the instructor's large files among a student's, whatever they are called there."""

from autograder.disk.contents import Content, FileOnDisk, Files, digest_of


class GivenOnDisk:
    """The given files that stay on disk. One of them stands in for each copy, so that a class's copies cost nothing."""

    def __init__(self, given: Files) -> None:
        self.by_digest = {content.digest: content for content in given.values() if isinstance(content, FileOnDisk)}
        self.sizes = set(map(len, self.by_digest.values()))

    def in_place_of(self, content: Content) -> Content:
        """The given file with this content, or else the content itself."""
        return self.by_digest.get(digest_of(content), content) if len(content) in self.sizes else content
