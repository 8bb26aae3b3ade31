# Each target sets up .venv if it must, then calls one command. `make help` lists them.
PYTHON ?= python3
BIN := .venv/bin
NNCOURSE := $(BIN)/nncourse
LESSONS := $(shell ls tests/lessons | sed -n 's/^test_ex[0-9]*_\(.*\)\.py$$/\1/p')
COMMANDS := check watch list report reset doctor notebooks submit update release new stubs calibrate
READY := .venv/.ready
READY_FOR_TESTS := .venv/.ready-for-tests
MAKEFLAGS += --no-print-directory

.PHONY: help figures demo test lint bench grade $(COMMANDS) $(LESSONS)

help:
	@echo "make LESSON       grade a lesson: $(LESSONS)"
	@echo "make run-LESSON   run it as a script, with pictures"
	@echo "make hint-LESSON  the next hint"
	@echo "make watch        grade on every save"
	@echo "make COMMAND      $(COMMANDS); options go in ARGS='...'"
	@echo "make demo         grade the reference solutions"
	@echo "make grade SUBMISSIONS=download.zip   grade a class into graded/"
	@echo "make figures      draw the chapters' figures again"
	@echo "make test, make lint, make bench      the project's own checks and timings"

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "This course needs Python 3.11 to 3.14. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

$(READY): pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing NumPy and the rest into .venv. This takes about a minute, once." >&2
	@$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable . >&2
	@$(BIN)/python -m compileall -q src
	@touch $@

$(READY_FOR_TESTS): $(READY)
	@$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]' >&2
	@touch $@

$(LESSONS): $(READY)
	@$(NNCOURSE) check $@ $(ARGS)

run-%: $(READY)
	@$(NNCOURSE) run $* $(ARGS)

hint-%: $(READY)
	@$(NNCOURSE) hint $* $(ARGS)

$(COMMANDS): $(READY)
	@$(NNCOURSE) $@ $(LESSON) $(ARGS)

demo: $(READY)
	@$(NNCOURSE) check --exercises solutions $(ARGS)

# The path goes through the environment, so no character in it means anything to the shell.
grade: export DOWNLOAD := $(value SUBMISSIONS)
grade: $(READY)
	@$(NNCOURSE) grade "$${DOWNLOAD:?Say what to grade: make grade SUBMISSIONS=download.zip}" --out graded $(ARGS)

test: $(READY_FOR_TESTS)
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal $(ARGS)

lint: $(READY_FOR_TESTS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

figures: $(READY)
	for script in docs/lessons/figures/ex*$(LESSON)*.py; do $(BIN)/python $$script || exit; done

bench: $(READY_FOR_TESTS)
	$(BIN)/python benchmarks/bench.py $(ARGS)

.DEFAULT:
	@echo "There is no lesson or target '$@'. The lessons are: $(LESSONS)." >&2; exit 2
