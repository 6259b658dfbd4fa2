PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: install app run test test-quick lint bench bench-hybrid bench-lstm bench-concerns prior detector concerns wang

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --constraint constraints.txt --editable ".[dashboard,lora,pretrained,sweep,dev]"
	touch $@

app: $(INSTALLED)
	$(BIN)/python -m aes_lightning app $(ARGS)

# A short RL phase keeps it under three minutes on two cores.
run: $(INSTALLED)
	$(BIN)/python -m aes_lightning +model=rl_dilated objective.rl.max_epochs=4 $(ARGS)

test: $(INSTALLED)
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile $(ARGS)

test-quick: $(INSTALLED)
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile -m "not slow" $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: bench-hybrid bench-lstm

bench-hybrid: $(INSTALLED)
	$(BIN)/python benchmarks/hybrid_speed.py

bench-lstm: $(INSTALLED)
	$(BIN)/python benchmarks/training_speed.py $(ARGS)

# The weights from which a fit on few essays starts: make prior ASAP=training_set_rel3.tsv
prior: $(INSTALLED)
	$(if $(ASAP),,$(error Name the essays: make prior ASAP=FILE))
	$(BIN)/python benchmarks/prior.py "$(ASAP)" $(ARGS)

# The network that finds errors of grammar for `hybrid`: make detector ASAP=training_set_rel3.tsv
detector: $(INSTALLED)
	$(if $(ASAP),,$(error Name the essays: make detector ASAP=FILE))
	OMP_NUM_THREADS=1 $(BIN)/python benchmarks/detector.py "$(ASAP)" $(ARGS)

# The screens for the flag `concern`: make concerns ASAP=FILE FOLDS=DIR ELLIPSE=FILE
concerns bench-concerns: $(INSTALLED)
	$(if $(and $(ASAP),$(FOLDS),$(ELLIPSE)),,$(error Name the essays: make $@ ASAP=FILE FOLDS=DIR ELLIPSE=FILE))
	$(BIN)/python benchmarks/$(if $(filter concerns,$@),fit_concerns,flag_concerns).py \
		"$(ASAP)" "$(FOLDS)" "$(ELLIPSE)" $(ARGS)

# Wang et al.'s table: make wang ASAP=training_set_rel3.tsv FOLDS=DIR. Finished runs are skipped.
# One thread to a run, as in the record: another number rounds differently.
SETS ?= 1,2,3,4,5,6,7,8
WANG = OMP_NUM_THREADS=1 $(BIN)/python -m aes_lightning -m hydra.sweep.dir=outputs/wang $(ARGS) \
	dataset=asap "dataset.path='$(ASAP)'" "dataset.folds='$(FOLDS)'" prompt=$(SETS)
wang: $(INSTALLED)
	$(if $(and $(ASAP),$(FOLDS)),,$(error Name the essays and the folds: make wang ASAP=FILE FOLDS=DIR))
	$(WANG) +model=rl_dilated,rl_bilstm,mixed_bilstm,regression_bilstm fold=0,1,2,3,4
	$(WANG) +model=rl_dilated objective.rl.weight=0
	$(WANG) +model=rl_dilated objective.rl.estimator=plain
	$(BIN)/python benchmarks/wang_record.py outputs/wang
	$(BIN)/python benchmarks/wang_docs.py "$(ASAP)" "$(FOLDS)"
