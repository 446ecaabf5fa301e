PYTHON ?= python3
WORKERS ?= 2
BIN := .venv/bin
# Many tests start a new Python, which would compile the whole package each time.
unexport PYTHONDONTWRITEBYTECODE
NEWEST_PYTHON ?= 3.14
NEWEST := $(CURDIR)/.cache/conda/python-$(NEWEST_PYTHON)

.PHONY: serve test test-system test-newest test-all bench-recall bench-speed lint format lock

serve: .venv/installed
	@exec $(BIN)/python manage.py memory_serve

test: .venv/installed-dev
	$(BIN)/pytest -n $(WORKERS) --dist worksteal

test-system: .venv/installed-dev
	$(BIN)/pytest -m system -n $(WORKERS) --dist loadfile

# The quick suite again, on the newest Python and the newest versions that it can install.
test-newest: .venv/installed-dev
	test -x $(NEWEST)/bin/python || $(BIN)/python -m memory.standalone.install $(NEWEST) "python $(NEWEST_PYTHON).*"
	$(BIN)/uv venv --quiet --allow-existing --python $(NEWEST)/bin/python .cache/venv-newest
	$(BIN)/uv pip install --quiet --upgrade --compile-bytecode --python .cache/venv-newest -e ".[docs,mcp]" --group dev celery
	.cache/venv-newest/bin/python -m django --version
	.cache/venv-newest/bin/pytest -n $(WORKERS) --dist worksteal

test-all: test test-system test-newest

bench-recall: .venv-bench/installed
	$(BIN)/python -m benchmarks.profile $(DATA)
	$(BIN)/python -m benchmarks.forgetting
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
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--constraint requirements.txt --group dev -o requirements-dev.txt

.venv/installed: pyproject.toml requirements.txt
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --disable-pip-version-check -r requirements.txt -e .
	@touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements-dev.txt
	@touch $@

.venv-bench/installed: .venv/installed-dev
	test -d .venv-bench || $(PYTHON) -m venv .venv-bench
	$(BIN)/uv pip install --quiet --python .venv-bench -e . --group peers
	@touch $@
