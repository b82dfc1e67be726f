# Every target sets up .venv by itself, from nothing but Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo test lint lab bench export docs lock

demo: .venv/with-core
	$(BIN)/rgml classify examples/edges.csv --labels examples/labels.csv

test: lint
	$(BIN)/pytest -n auto --dist worksteal

lint: .venv/with-dev .venv/with-distributed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

lab: .venv/with-dev .venv/with-lab
	$(BIN)/jupyter lab index.ipynb

bench: .venv/with-bench .venv/with-distributed
	$(BIN)/python -m benchmarks --save $(ROWS)

export: .venv/with-dev
	$(BIN)/ruff format
	$(BIN)/nbdev-clean
	$(BIN)/nbdev-export

lock: $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --extra dev --extra distributed --universal \
		--python-version 3.11 --no-header --no-annotate -q -o requirements.lock

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q uv

.venv/with-%: settings.ini requirements.lock | $(BIN)/uv
	$(BIN)/uv pip install -q --python $(BIN)/python -c requirements.lock -e ".$(if $(filter core,$*),,[$*])"
	@touch $@
