# Every target sets up what it needs, in a virtual environment of its own.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

NATIVE := $(shell find csrc bindings -name '*.cpp' -o -name '*.h')
BUILD_INPUTS := $(NATIVE) $(wildcard bindings/*.pyx) CMakeLists.txt pyproject.toml
BUILD_TOOLS := scikit-build-core pybind11 Cython 'cmeel-eigen>=3.4,<3.5' cmake ninja
# An editable install whose build folder is kept, so that a change recompiles only what it touched.
INSTALL := PATH="$(abspath $(BIN)):$$PATH" $(BIN)/python -m pip install --quiet \
	--no-build-isolation --config-settings=build-dir=build/editable --editable

.PHONY: demo test lint format bench clean

demo: $(VENV)/.built
	$(BIN)/pytreerae demo

test: $(VENV)/.test
	$(BIN)/pytest $(ARGS)

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(NATIVE)

format: $(VENV)/.test
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/clang-format -i $(NATIVE)

# Peers that are not installed are skipped: `.venv/bin/pip install -e '.[bench]'` adds them all.
bench: $(VENV)/.plot $(VENV)/.test
	$(BIN)/pytest benchmarks --quiet --benchmark-quiet $(ARGS)

clean:
	rm -rf build $(VENV)

$(VENV)/.tools:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet 'pip>=23.1' $(BUILD_TOOLS)
	touch $@

$(VENV)/.built: $(VENV)/.tools $(BUILD_INPUTS)
	@echo "Building pytreerae. The first build takes a minute or two."
	@$(INSTALL) .
	@touch $@

$(VENV)/.test $(VENV)/.plot: $(VENV)/.%: $(VENV)/.built
	@$(INSTALL) '.[$*]'
	@touch $@
