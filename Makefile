PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
TOPOLOGIC := topologicpy topologic_core ifcopenshell

.PHONY: demo test lint bench docs

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --editable ".[dev]"
	touch $@

demo: $(READY)
	$(BIN)/citytwin demo demo
	@echo "To put citytwin on your PATH first: . $(BIN)/activate"

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Two workers fill two cores, so threads that spin while they wait would only be in the way.
test: lint
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
		$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder $(PYTEST_ARGS)

# A peer that cannot be installed is reported as absent. ONLY="heights graphs" runs just those.
bench/.peers: $(READY)
	mkdir -p bench
	-$(BIN)/python -m pip install --quiet --editable ".[bench]"
	-$(PYTHON) -m venv bench/topologic && bench/topologic/bin/pip install --quiet $(TOPOLOGIC)
	-command -v pdal || micromamba create --yes --quiet --prefix ./bench/pdal -c conda-forge pdal
	touch $@

bench: bench/.peers
	PATH="$$PATH:$(CURDIR)/bench/pdal/bin" CITYTWIN_TOPOLOGIC_PYTHON=bench/topologic/bin/python \
		$(BIN)/python -m benchmarks $(ONLY)

docs: $(READY)
	$(BIN)/python -m citytwin.reference docs
