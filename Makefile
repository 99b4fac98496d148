PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
# mypy and import-linter do not follow setuptools' package-dir, so they check this assembled copy.
TREE := $(abspath $(VENV))/tree
OLDEST_TESTS := tests/execution/test_ray_tune.py tests/reading tests/text tests/corpus tests/loading tests/analysis tests/store \
	tests/search/test_study.py tests/encoders tests/models tests/loggers tests/training/test_static.py

.PHONY: quickstart results test test-gpu test-cuda-compile test-cluster test-oldest lint

quickstart: $(VENV)/.runs
	$(BIN)/lnrc sweep quickstart --out runs/quickstart

results: $(VENV)/.runs
	for folder in results/*/; do $(BIN)/lnrc report $$folder || exit; done

test: lint
	$(BIN)/pytest --numprocesses=2 --dist=loadfile --no-loadscope-reorder

test-gpu: $(VENV)/.develops
	$(BIN)/python benchmarks/engines.py --with-tests $(PAIRS)

# In an environment of its own, so that pip takes PyTorch's default build, which has CUDA and Triton.
test-cuda-compile:
	$(PYTHON) -m venv $(VENV)-cuda
	$(VENV)-cuda/bin/pip install --quiet --editable . pytest hypothesis playwright
	$(VENV)-cuda/bin/pytest --capture=no tests/cuda/test_compile.py

test-cluster: $(VENV)/.develops
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[lab]'
	$(BIN)/pytest tests/cluster/test_launch.py

# Each `>=` of the dependencies and of the extras that users install becomes `==`, in an environment of its own.
test-oldest:
	$(PYTHON) -m venv $(VENV)-oldest
	sed -n '/^dependencies/,/^lab/p' pyproject.toml | grep -v '^benchmarks' | grep -oE '"[^"]+>=[0-9.]+' \
		| sed -E 's/"([a-z0-9-]+).*>=/\1==/' > $(VENV)-oldest/pins.txt
	$(VENV)-oldest/bin/pip install --quiet --constraint $(VENV)-oldest/pins.txt --editable '.[encoders,mlflow]' pytest hypothesis playwright
	$(VENV)-oldest/bin/pytest $(OLDEST_TESTS)

lint: $(VENV)/.develops
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf $(TREE) && mkdir $(TREE) && cp -Rp lnrc $(TREE) && cp -Rp analysis sweeps $(TREE)/lnrc
	cd $(TREE) && $(BIN)/mypy --config-file $(CURDIR)/pyproject.toml --cache-dir ../mypy lnrc
	cd $(TREE) && $(BIN)/lint-imports --config $(CURDIR)/pyproject.toml --no-cache

$(VENV)/.runs: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"lnrc needs Python 3.11 or later. Name one, as in: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

$(VENV)/.develops: $(VENV)/.runs
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
