PYTHON ?= python3
# Most tests wait on a host's one-second interval, so more processes than cores pays.
JOBS ?= 8

BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --no-compile \
	--constraint requirements.lock --editable
PYTEST := $(BIN)/pytest -n $(JOBS) --dist worksteal
# Where Python may not write bytecode by itself, each command would take seconds to start.
COMPILE := $(BIN)/python -m compileall -qq -x '/(setuptools|geodata|carrierdata)/' \
	$(dir $(wildcard */__init__.py)) .venv/lib || true

.PHONY: demo install test test-all lint bench

# The demo mostly waits on its hosts' intervals, so the compiling is done meanwhile.
demo: .venv/runtime.stamp
	@{ $(COMPILE); } & $(BIN)/observatory demo && wait

install: .venv/runtime.stamp
	@$(COMPILE)

test: .venv/dev.stamp
	tests/install-programs.sh
	$(PYTEST) -m "not slow" $(ARGS)

# The tests that are slow by nature, which `make test` leaves out.
test-all: .venv/dev.stamp
	tests/install-programs.sh
	$(PYTEST) -m slow $(ARGS)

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
	$(INSTALL) '.[dev,label,xlsx]'
	@$(COMPILE)
	@touch $@ .venv/runtime.stamp
