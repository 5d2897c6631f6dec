PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
EXTRAS := dev,llm,hf,audit,board,train,train-lm,serve,gymnasium,pettingzoo,inspect,examples

.PHONY: run test install lint format bench audits constraints

run: install
	$(BIN)/longgame ladder heist --workers 2
	$(BIN)/longgame ladder loot-survivor --episodes 5000 --workers 2 --agent random reference entry:champion
	$(BIN)/longgame ladder negotiation --workers 2
	$(BIN)/longgame ladder ad-fraud --workers 2

test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit("Longgame needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[$(EXTRAS)]'
	touch $@

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

format: install
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

bench: install
	$(BIN)/longgame bench

audits: install
	scripts/audit_our_games.sh

# Pin the versions now in .venv, once the tests pass with them.
constraints:
	(echo '# The tested versions. `make constraints` writes this file.'; \
	 $(BIN)/pip freeze --exclude-editable --exclude torch; echo 'torch==2.13.0') > constraints.txt
