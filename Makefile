PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: install run test lint bench

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --constraint constraints.txt --editable ".[dashboard,pretrained,sweep,dev]"
	touch $@

# A short RL phase keeps it under three minutes on two cores.
run: $(INSTALLED)
	$(BIN)/python -m aes_lightning +model=rl_dilated objective.rl.max_epochs=4 $(ARGS)

test: $(INSTALLED)
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(INSTALLED)
	$(BIN)/python benchmarks/training_speed.py $(ARGS)
