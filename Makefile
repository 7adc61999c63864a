PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: help playback video visualtest test test-unit lint perf pictures

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1 \2/p' Makefile | while read -r name text; do printf '%-12s %s\n' "$$name" "$$text"; done

playback: $(VENV)/.base ## Open the latest recording, recording the demo first if there is none
	@$(BIN)/python -m vmt_cli.latest

video: $(VENV)/.base ## Render the first lesson to gains-from-trade.mp4
	@$(BIN)/vmt video gains-from-trade -o gains-from-trade.mp4 --force

visualtest: $(VENV)/.base ## Record the high-density scenario and watch it as it runs
	@$(BIN)/vmt run high-density --watch

# Compiled first, for the hundreds of child processes, even where Python is told to cache nothing.
test: $(VENV)/.dev ## Run every test
	@$(BIN)/python -m compileall -q */vmt_*
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

test-unit: $(VENV)/.dev ## Run the tests that start no window, browser, encoder or server
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal -m "not system"

lint: $(VENV)/.dev ## Check style, types and the direction of imports
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

perf: $(VENV)/.bench ## Run the benchmarks, or some: make perf ONLY="overhead drawing"
	@$(BIN)/python -m benchmarks $(ONLY)

pictures: $(VENV)/.dev ## Draw the pictures of the manual and the start screen again
	@$(BIN)/python -m docs.pictures.make_pictures
	@$(BIN)/python -m docs.pictures.make_covers

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.12 ...")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.dev $(VENV)/.bench: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[$*]"
	@touch $@ $(VENV)/.base
