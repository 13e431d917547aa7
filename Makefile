PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt

LIBRARIES := --editable ./events --editable ./game
INPUTS := pyproject.toml $(wildcard */pyproject.toml) constraints.txt

.PHONY: play web test lint matrix lowest bench wheels schema

play: .venv/game
	$(BIN)/strata-relay

web: | $(BIN)/pip
	$(BIN)/python game/web/build.py --server '$(SERVER)' --link '$(LINK)'

test: lint
	$(BIN)/pytest --numprocesses 2 --dist worksteal

lint: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/mypy game/web/build.py consumer/hatch_build.py
	$(BIN)/lint-imports

matrix: .venv/dev
	.ci/matrix

lowest:
	.ci/lowest

wheels: .venv/dev
	for folder in events game consumer .; do $(BIN)/python -m build --no-isolation --outdir dist $$folder || exit; done

bench: .venv/bench
	$(BIN)/python -m benchmarks $(ONLY)

schema: .venv/dev
	$(BIN)/python -m strata_events schema strata_events.contract:SessionCompleted > .venv/schema.json
	mv .venv/schema.json schemas/game.session.completed.v1.json

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/game: $(INPUTS) | $(BIN)/pip
	$(INSTALL) $(LIBRARIES) --editable .
	@touch $@

.venv/dev .venv/bench: $(INPUTS) | $(BIN)/pip
	$(INSTALL) $(LIBRARIES) --editable ./consumer --editable '.[$(@F)]'
	@touch $@
