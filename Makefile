PYTHON ?= python3
BIN := .venv/bin
UV := .uv/bin/uv
# Extras to install with the test dependencies, such as `make test EXTRAS=train,live`.
EXTRAS ?=

.PHONY: demo test lint installs bench docs

demo: | $(BIN)/python
	$(UV) pip install --quiet --python $(BIN)/python --editable .
	$(BIN)/fricative spot examples/soup.wav

test: install-test
	$(BIN)/pytest -q -rs -n 2

lint: install-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

installs: $(UV)
	PATH="$(CURDIR)/.uv/bin:$$PATH" bash .ci/installs

bench: install-bench
	for script in $$(grep -l __main__ benchmarks/*.py); do $(BIN)/python $$script || exit; done

bench-%: install-bench
	$(BIN)/python benchmarks/$*.py $(ARGS)

docs: install-docs
	$(BIN)/python docs/generate_api.py

install-%: | $(BIN)/python
	$(UV) pip install --quiet --python $(BIN)/python --editable ".[$*$(EXTRAS:%=,%)]"

# uv finds or downloads the interpreter that .python-version names.
$(BIN)/python: | $(UV)
	$(UV) venv --quiet .venv

# Run outside the checkout, where pyenv would require that interpreter to be installed already.
$(UV):
	cd / && $(PYTHON) -m venv "$(CURDIR)/.uv"
	.uv/bin/pip install --quiet uv
