# The long form of tests/e2e/test_soak.py. ARGS may give --seconds and --connections.

.PHONY: soak run-soak
soak:
	@scripts/setup.sh build test
	@$(SUBMAKE) run-soak

run-soak: build/ecsd $(VENV)/ready
	@$(TEST_ENV) $(VENV)/bin/python tests/e2e/soak.py $(ARGS)
