# Every target sets up .venv by itself, from nothing but Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

QUARTO := $(HOME)/.cache/rgml/quarto

.PHONY: demo test lint lab bench export docs readme install-check lock

demo: .venv/with-core
	$(BIN)/rgml classify examples/edges.csv --labels examples/labels.csv

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --dist worksteal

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

# Quarto comes from PATH, or else from conda-forge through micromamba.
WITH_QUARTO = $(if $(shell command -v quarto),,micromamba run -p $(QUARTO))
NEEDS_QUARTO := .venv/with-dev $(if $(shell command -v quarto),,$(QUARTO))

docs: $(NEEDS_QUARTO)
	$(WITH_QUARTO) $(BIN)/nbdev-docs
	RGML_SITE=_docs $(BIN)/pytest -q tests/test_site.py

readme: $(NEEDS_QUARTO)
	$(WITH_QUARTO) $(BIN)/nbdev-readme

$(QUARTO):
	micromamba create -q -y -p $@ -c conda-forge quarto

install-check: .venv/with-dev
	RGML_INSTALL_CHECK=1 $(BIN)/pytest -q tests/test_install.py

lock: $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --extra dev --extra distributed --universal \
		--python-version 3.11 --no-header --no-annotate -q -o requirements.lock

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q uv

.venv/with-%: settings.ini requirements.lock | $(BIN)/uv
	$(BIN)/uv pip install -q --compile-bytecode --python $(BIN)/python -c requirements.lock -e ".$(if $(filter core,$*),,[$*])"
	@touch $@
