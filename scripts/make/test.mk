# The test suites. Each has a target of its own; `make test` runs them all.

# Without these a leak or undefined behaviour fails no Criterion test, and GLib hides leaks.
TEST_ENV := ASAN_OPTIONS=abort_on_error=1 UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1 \
	G_SLICE=always-malloc PYTHONPYCACHEPREFIX=$(CURDIR)/build/cache/python
PYTEST := $(TEST_ENV) $(VENV)/bin/pytest -q -o cache_dir=$(CURDIR)/build/cache/pytest

UNIT_SOURCES := $(call sources,tests/unit tests/model tests/support) \
	$(filter-out server/main.c,$(SERVER_SOURCES))

.PHONY: run-tests test-unit test-e2e
run-tests: test-unit test-e2e

build/checked/unit: $(call checked,$(UNIT_SOURCES))
	@echo "link $@"
	@$(CC) $(SANITIZE) $^ $(SERVER_LIBS) $(call libs,criterion) -o $@

test-unit: build/checked/unit
	$(TEST_ENV) $< $(ARGS)

test-e2e: all build/checked/ecsd $(VENV)/ready
	$(PYTEST) tests/e2e $(ARGS)

$(VENV)/bin/pip:
	python3 -m venv $(VENV)

$(VENV)/ready: scripts/requirements.txt | $(VENV)/bin/pip
	$(VENV)/bin/pip install -q --disable-pip-version-check -r $<
	@touch $@
