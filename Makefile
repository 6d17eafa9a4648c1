PYTHON ?= python3
BIN = .venv/bin
COMPILED := $(shell grep -rl --include='*.py' '^\# cython:' spamd)

.PHONY: run test lint

run: .venv/installed
	$(BIN)/spamd serve

test: .venv/installed-test
	$(BIN)/pytest

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml setup.py $(COMPILED) | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	$(BIN)/python -m compileall -q spamd
	touch $@

.venv/installed-test: pyproject.toml setup.py $(COMPILED) | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[test]'
	$(BIN)/python -m compileall -q spamd
	touch $@ .venv/installed
