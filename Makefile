PYTHON ?= python3
# Most tests wait on a host's one-second interval, so more processes than cores pays.
JOBS ?= 6

BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --no-compile \
	--constraint requirements.lock --editable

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
	@touch $@

.venv/dev.stamp: pyproject.toml requirements.lock | $(BIN)/pip
	$(INSTALL) '.[dev,label]'
	@touch $@ .venv/runtime.stamp
