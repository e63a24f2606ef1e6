PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
PEERS = .venv-peers

.PHONY: help table1 paper test lint bench

help:  ## list these targets
	@awk -F':.*## ' '/^[a-z0-9]+:.*## / {printf "make %-8s%s\n", $$1, $$2}' Makefile

table1: $(VENV)/.installed  ## run the paper's sweep and print Table 1
	$(BIN)/trs run sweep=table1

paper: table1  ## also write Table 1 as LaTeX, Figures 1-5 and the report, in outputs/table1
	$(BIN)/trs aggregate outputs/table1 --format latex > outputs/table1/table1.tex
	$(BIN)/trs plot outputs/table1
	$(BIN)/trs report outputs/table1

test: $(VENV)/.dev  ## run the tests
	$(BIN)/pytest -q -n 2

lint: $(VENV)/.dev  ## check style, types and the order of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.dev $(PEERS)/.installed  ## measure speed and memory beside the peers
	$(BIN)/python -m tests.benchmarks --peers $(PEERS)/bin/python $(ONLY)

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -e .
	@touch $@

$(VENV)/.dev: $(VENV)/.installed
	$(BIN)/pip install -q -e '.[dev]'
	@touch $@

$(PEERS)/.installed:
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install -q vowpalwabbit rlberry==0.7.3 rlberry-scool==0.7.3
	@touch $@
