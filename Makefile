PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
BIOME := node_modules/@biomejs/biome/bin/biome
INSTALLED := .venv/.installed
EXTRAS := dev,llm,mcp,hf,audit,board,train,train-lm,tensorboard,wandb,serve,ray,gymnasium,pettingzoo,inspect,textarena,examples

MARKERS ?= not slow
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest
# Named by path, since merely collecting the rest imports PyTorch and TRL.
QUICK := tests/core tests/match tests/agents/test_specs.py \
	tests/agents/language/test_replies.py tests/agents/language/test_prompts.py \
	tests/evaluate/test_ladder.py tests/games/test_playthroughs.py $(wildcard tests/games/*/test_*_rules.py)

.PHONY: run check quick test install lint format docs bench audits records space constraints

run: install
	$(BIN)/longgame serve --port $(PORT)

check:
	@$(MAKE) --no-print-directory --jobs 2 --output-sync lint quick

quick: install
	$(PYTEST) --quiet -m 'not slow' $(QUICK) --ignore tests/core/test_cluster.py

# With MARKERS= it leaves nothing out.
test: install
	$(BIN)/python -m compileall -q src
	$(PYTEST) -m '$(MARKERS)' --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit("Longgame needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	@# Made again by another Python, it would mix the two.
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[$(EXTRAS)]'
	@# pip would compile on one core, and the packages' own tests too. Some files are templates.
	@$(BIN)/python -W ignore -m compileall -qq -j0 -x '/tests/' .venv/lib || true
	touch $@

$(BIOME): package-lock.json
	@command -v npm > /dev/null || .ci/apt-install npm
	@# `openenv validate` refuses a folder that holds links.
	npm ci --silent --no-bin-links
	touch $@

lint: install $(BIOME)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports
	node $(BIOME) ci --error-on-warnings
	$(BIN)/djlint src --lint --check --quiet

format: install $(BIOME)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	node $(BIOME) check --write
	-$(BIN)/djlint src --reformat --quiet

# The manual as a site, in dist/site. A broken link or anchor fails it.
docs: install
	$(BIN)/python scripts/write_reference.py $(REFERENCE_FLAGS)
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict

bench: install
	$(BIN)/longgame bench

audits: install
	scripts/audit_our_games.sh

records: install
	scripts/record_for_the_arena.sh
	$(BIN)/python scripts/record_suites.py

# The folder to give to `openenv push`.
space:
	rm -rf dist/space
	mkdir -p dist/space
	git archive HEAD Dockerfile LICENSE constraints.txt openenv.yaml pyproject.toml src | tar -x -C dist/space
	cp deploy/space/README.md deploy/space/*.py dist/space

# Pin the versions now in .venv, once the tests pass with them.
constraints:
	(echo '# The tested versions. `make constraints` writes this file.'; \
	 $(BIN)/pip freeze --exclude-editable --exclude torch; echo 'torch==2.13.0') > constraints.txt
