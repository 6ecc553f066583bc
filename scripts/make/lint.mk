# Formatting, static analysis, types and layering. `make format` rewrites what it can.

LINT_FOLDERS := $(wildcard server client proto include tests scripts docs)
C_FILES := $(sort $(shell find $(LINT_FOLDERS) -name '*.[ch]' -o -name '*.cpp'))
TYPED_PYTHON := $(shell find $(wildcard client/python/src scripts docs) -name '*.py')

.PHONY: run-lint lint-format lint-tidy lint-python lint-scripts format
run-lint: lint-format lint-python lint-scripts lint-tidy

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-tidy: $(patsubst %.c,build/tidy/%.ok,$(filter %.c,$(C_FILES)))

# A fifth of the analyser's default effort for each function keeps a whole run to a few minutes.
ANALYSIS := -Xclang -analyzer-config -Xclang max-nodes=40000

# The object is a prerequisite because it knows which headers the source reads.
build/tidy/%.ok: %.c build/checked/%.o .clang-tidy
	@mkdir -p $(@D)
	@echo "tidy $<"
	@clang-tidy --quiet $< -- $(C_DIALECT) $(ANALYSIS) $(TIDY_FLAGS) >$@.log 2>&1 || { cat $@.log; false; }
	@touch $@

lint-python: $(VENV)/ready
	$(VENV)/bin/ruff check $(LINT_FOLDERS)
	$(VENV)/bin/ruff format --check $(LINT_FOLDERS)
	@$(VENV)/bin/mypy --strict --untyped-calls-exclude distributed --cache-dir build/cache/mypy $(TYPED_PYTHON)

lint-scripts:
	shellcheck .ci/run $(shell find $(LINT_FOLDERS) -name '*.sh')
	python3 scripts/check_layers.py

format: $(VENV)/ready
	@clang-format -i $(C_FILES)
	$(VENV)/bin/ruff format $(LINT_FOLDERS)
