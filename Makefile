PYTHON ?= python3
WORKERS ?= 2
BIN := .venv/bin

.PHONY: serve test test-system test-all bench-recall bench-speed lint format lock

serve: .venv/installed
	@exec $(BIN)/python manage.py memory_serve

test: .venv/installed-dev
	$(BIN)/pytest -n $(WORKERS) --dist worksteal

test-system: .venv/installed-dev
	$(BIN)/pytest -m system

test-all: test test-system

bench-recall: .venv-bench/installed
	$(BIN)/python -m benchmarks.recall $(DATA)
	$(BIN)/python -m benchmarks.fit $(DATA)
	.venv-bench/bin/python -m benchmarks.peers $(DATA)

bench-speed: .venv-bench/installed
	.venv-bench/bin/python -m benchmarks.speed $(DATA)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	MEMORY_DATA_DIR=.cache/lint $(BIN)/mypy
	MEMORY_DATA_DIR=.cache/lint $(BIN)/python manage.py makemigrations --check --dry-run; \
		status=$$?; MEMORY_DATA_DIR=.cache/lint $(BIN)/python manage.py memory_db stop; exit $$status

format: .venv/installed-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

lock: .venv/installed-dev
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--extra celery --extra docs --extra mcp pyproject.toml -o requirements.txt

.venv/installed: pyproject.toml requirements.txt
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --disable-pip-version-check -r requirements.txt -e .
	@touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --disable-pip-version-check "pip>=25.1"
	$(BIN)/pip install --quiet --disable-pip-version-check -c requirements.txt --group dev
	@touch $@

.venv-bench/installed: .venv/installed-dev
	test -d .venv-bench || $(PYTHON) -m venv .venv-bench
	$(BIN)/pip --python .venv-bench/bin/python install --quiet -e . --group peers
	@touch $@
