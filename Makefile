# Every target sets up what it needs in .venv. Pass options as ARGS="...".
PYTHON ?= python3
BIN := .venv/bin
PROTOS := $(sort $(wildcard protos/rollwright/*/v1/*.proto))

.PHONY: run test test-clients lint format generate generate-python bench wheel

run: .venv/has-runtime
	$(BIN)/rollwright serve $(ARGS)

test: .venv/has-test
	$(BIN)/pytest $(ARGS)

lint: .venv/has-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint
	$(BIN)/buf format --diff --exit-code

format: .venv/has-dev
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	$(BIN)/buf format --write

generate: generate-python

generate-python: .venv/has-dev
	PATH="$(CURDIR)/$(BIN):$$PATH" python -m grpc_tools.protoc -Iprotos \
		--python_out=clients/python --grpc_python_out=clients/python \
		--mypy_out=quiet:clients/python --mypy_grpc_out=quiet:clients/python $(PROTOS)

bench: .venv/has-test
	$(BIN)/python -m tests.bench $(ARGS)

wheel: .venv/has-dev
	$(BIN)/python -m build --wheel

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-runtime: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$*]"
	@touch $@
