PYTHON ?= python3
BIN := .venv/bin
# pip compiles all but an editable package. Where Python may not save bytecode, each command would do it anew.
COMPILE := $(BIN)/python -m compileall -q semhub

.PHONY: demo test lint bench

demo: .venv/runtime
	$(BIN)/semhub demo

test: .venv/test
	$(BIN)/pytest -q -n 2 $(ARGS)

lint: .venv/lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/test .venv/bench
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/runtime: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	$(COMPILE)
	touch $@

# The extras of pyproject.toml, each installed when a target first needs it.
.venv/test .venv/lint .venv/bench: .venv/%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[$*]'
	$(COMPILE)
	touch $@
