PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench setup constraints

demo: setup
	$(BIN)/python manage.py demo $(if $(PORT),--port $(PORT))

test: setup
	$(BIN)/pytest -n 2 --dist worksteal $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	AFFECTBOARD_HOME=.mypy_cache/home $(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/djlint --check platform/affectboard/templates

bench: setup
	$(BIN)/python -m benchmarks $(ONLY)

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Affectboard needs Python 3.11 or newer: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install -c constraints.txt -e '.[baselines,s3,dev]'
	touch $@

# Pins what is installed now, without local build tags such as +cpu.
constraints:
	$(BIN)/pip list --format=freeze --exclude-editable --exclude pip --exclude setuptools | sed 's/+.*//' > constraints.txt
