PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/installed
PICK_TARGET := from nilpy_fuzz.targets.config import is_installed; print('pxx' if is_installed('pxx') else 'monty')

.PHONY: run test lint soak bench

# A short campaign; pxx's first minute goes to learning the build. Its ledger goes to .try/, which
# git ignores. Exit code 1 means new findings, which is a success here.
run: $(INSTALLED)
	@target=$$($(BIN)/python -c "$(PICK_TARGET)") && \
	budget=$$(test $$target = pxx && echo 2m || echo 1m) && \
	{ $(BIN)/nilpy-fuzz run --budget $$budget --target $$target --ledger .try || test $$? -eq 1; }

test: $(INSTALLED)
	$(BIN)/pytest -n auto --dist worksteal

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

soak: $(INSTALLED)
	$(BIN)/pytest -n auto -m soak

bench: $(INSTALLED)
	$(BIN)/python -m bench $(BENCH)

# Quiet unless it fails, so that the first line of `make run` names the target.
$(INSTALLED): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=...")'
	@$(PYTHON) -m venv $(VENV)
	@$(BIN)/pip install -e '.[dev]' >$(VENV)/pip.log 2>&1 || { cat $(VENV)/pip.log; exit 1; }
	@touch $@
