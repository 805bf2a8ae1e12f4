PYTHON ?= python3
# Most tests wait on a host's one-second interval, so more processes than cores pays.
JOBS ?= 6

BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --no-compile \
	--constraint requirements.lock --editable
# On every core, which pip does not do. Without bytecode, each command takes seconds to start.
COMPILE := $(BIN)/python -m compileall -qq -j 0 .venv/lib $(dir $(wildcard */__init__.py)) || true

.PHONY: demo install test lint bench

demo: install
	$(BIN)/observatory demo

install: .venv/runtime.stamp

test: .venv/dev.stamp
	tests/install-programs.sh
	$(BIN)/pytest -n $(JOBS) --dist worksteal $(ARGS)

lint: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/dev.stamp
	$(BIN)/python -m bench $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=/path/to/python3")'
	$(PYTHON) -m venv .venv

.venv/runtime.stamp: pyproject.toml requirements.lock | $(BIN)/pip
	$(INSTALL) .
	@$(COMPILE)
	@touch $@

.venv/dev.stamp: pyproject.toml requirements.lock | $(BIN)/pip
	$(INSTALL) '.[dev,label]'
	@$(COMPILE)
	@touch $@ .venv/runtime.stamp
