PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint peers

demo: .venv/.installed
	$(BIN)/forecaster demo

test: .venv/.installed-dev
	$(BIN)/pytest -q -n 2

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The rivals of the benchmarks take gigabytes, and pin other versions, so they live apart.
peers:
	$(PYTHON) -m venv .peers
	.peers/bin/pip install -q -r benchmarks/peers/requirements.txt

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e '.[dev]'
	touch $@
