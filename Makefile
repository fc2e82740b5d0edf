PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable
TESTS ?= -m "not install"

.PHONY: demo quick test lint benchmark benchmark-commands benchmark-marking benchmark-similarity constraints

demo: $(VENV)/.installed
	$(BIN)/autograder demo

quick:
	@$(MAKE) --no-print-directory test TESTS='-m "not slow and not install"'

test: $(VENV)/.installed-for-tests
	$(BIN)/python -m pytest --numprocesses auto --dist loadscope $(TESTS)

lint: $(VENV)/.installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# ARGS picks parts and sizes, as in `make benchmark ARGS="week01 --students 30"`. ARGS=--help lists them.
benchmark: $(VENV)/.installed-for-tests
	$(BIN)/python -m benchmarks $(ARGS)

benchmark-commands: $(VENV)/.installed-for-tests
	$(BIN)/python -m benchmarks.commands $(ARGS)

benchmark-marking: $(VENV)/.installed-for-tests
	$(BIN)/python -m benchmarks.marking

# REFACTORY is the unzipped data of github.com/githubhuyang/refactory.
benchmark-similarity: $(VENV)/.installed-for-tests
	$(BIN)/python -m benchmarks.similarity --refactory "$(REFACTORY)"

# Pins the newest versions that pyproject.toml allows. Run the tests before you commit them.
constraints: $(VENV)/.installed-for-tests
	$(BIN)/uv pip compile pyproject.toml --extra test --universal --python-version 3.11 --upgrade \
		--no-header --no-annotate --quiet --output-file constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into $(VENV), which takes a minute or two the first time."
	$(INSTALL) .
	@touch $@

$(VENV)/.installed-for-tests: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[test]'
	@touch $@ $(VENV)/.installed
