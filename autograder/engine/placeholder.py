"""What lies in the judge's folder in place of a module that students write."""

STUDENTS_MODULE = "<the student's module>"
# However an import reaches this file, even through a package or a given file, it fails in a way that tells the judge
# to import in the notebook instead.
MODULE_PLACEHOLDER = (
    f"raise ModuleNotFoundError(f'Only the notebook can import {{__name__}}', name={STUDENTS_MODULE!r})".encode()
)
