"""The files that build Gradescope's image, made by Otter itself, with the notebook's libraries pinned."""

import json
import sys
from importlib.metadata import packages_distributions, version

from autograder.course.model import Assignment, Files
from autograder.disk.temporary import temporary_folder
from autograder.disk.zips import ZipReader
from autograder.grading.jobs import imported_modules

EXECUTABLE = ("setup.sh", "run_autograder")


def setup_files(assignment: Assignment, *, show_hidden: bool) -> Files:
    """Have Otter make a zip with no tests, and return its files. `show_hidden` is Otter's own setting."""
    from otter.generate import main as generate

    installed = packages_distributions()
    imported = {module.partition(".")[0] for module in imported_modules(assignment)} - {"otter"}
    libraries = sorted({name for module in imported for name in installed.get(module, ())})
    with temporary_folder() as scratch:
        config, requirements, output = (scratch / name for name in ("config.json", "pins.txt", "made.zip"))
        config.write_text(json.dumps({"show_hidden": show_hidden}))
        requirements.write_text("".join(f"{name}=={version(name)}\n" for name in libraries))
        generate(
            tests_dir=str(scratch),
            output_path=str(output),
            config=str(config),
            requirements=str(requirements),
            no_environment=True,
            python_version=f"{sys.version_info.major}.{sys.version_info.minor}",
        )
        with output.open("rb") as file:
            archive = ZipReader(file)
            return {member.path: archive.read(member) for member in archive.members}
