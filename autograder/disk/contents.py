"""The contents of a set of files, as every layer passes them on."""

Files = dict[str, bytes]  # By relative path, with forward slashes.
