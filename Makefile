PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
VERSIONS := pinned
NEWEST := python3.14
# Nothing is compiled at installation, so what is compiled later must be kept.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test coverage test-lowest test-newest lint bench setup constraints

# The site serves first, and installs what the baselines need meanwhile.
demo: $(VENV)/site-installed
	$(BIN)/python manage.py demo --install "$(BIN)/python install.py baselines" $(if $(PORT),--port $(PORT))

test: setup
	$(BIN)/pytest -n 2 --dist worksteal $(ARGS)

# It sees what runs in the tests' own processes, and not the sites and commands that they start.
coverage: setup
	$(BIN)/python -m slipcover --source platform,scoring,baselines --omit '*/migrations/*' --skip-covered --missing-width 50 -m pytest -n 2 --dist worksteal $(ARGS)

test-lowest:
	$(MAKE) test VENV=.venv/lowest VERSIONS=lowest

test-newest:
	$(MAKE) test VENV=.venv/newest PYTHON=$(NEWEST)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	AFFECTBOARD_HOME=.mypy_cache/home $(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/djlint --check platform/affectboard/templates

bench: setup
	$(BIN)/python -m benchmarks $(ONLY)

setup: $(VENV)/installed

# `all` includes `site`, but `make demo` needs only that to begin.
$(VENV)/site-installed: PART := site
$(VENV)/installed: PART := all
$(VENV)/site-installed $(VENV)/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Affectboard needs Python 3.11 or newer: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/python install.py $(PART) --versions $(VERSIONS)
	@touch $@ $(VENV)/site-installed

# Pins what is installed now, without local build tags such as +cpu.
constraints:
	$(BIN)/pip list --format=freeze --exclude-editable --exclude pip --exclude setuptools | sed 's/+.*//' > constraints.txt
