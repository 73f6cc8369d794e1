PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench

demo: .venv/.demo
	$(BIN)/drivemixd demo

test: .venv/.test
	$(BIN)/pytest -n auto --dist loadfile

lint: .venv/.lint .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Rewrites docs/benchmarks.md. `make bench ONLY="engine verdict"` redoes those sections alone.
bench: .venv/.test
	$(BIN)/python -m benchmarks $(ONLY)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.PRECIOUS: .venv/.%
.venv/.%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
