PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -q -n 2 --dist loadfile

.PHONY: paper test test-slow test-all lint install

paper: install
	$(BIN)/learnopt study=paper

test: install
	$(PYTEST) -m 'not slow'

test-slow: install
	$(PYTEST) -m slow

test-all: test test-slow

# mypy cannot follow setuptools' package-dir, so it reads the folders through links that have the installed names.
lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p build/typing/learnopt
	ln -sf $(addprefix ../../../,analysis conf simulate) build/typing/learnopt/
	$(BIN)/mypy

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	$(BIN)/python -m learnopt.analysis.precompile
	touch $@
