# The Python client.

.PHONY: test-python test-microecs
run-tests: test-python

test-python: all build/checked/ecsd $(VENV)/ready
	PYTHONPATH=$(CURDIR)/client/python/src:$(CURDIR)/tests/e2e $(PYTEST) tests/python $(ARGS)

test-microecs: build/ecsd build/microecs
	$(TEST_ENV) PYTHONPATH=client/python/src build/microecs/bin/python tests/python/oracle.py

# The peer of the Python rows needs Python 3.12. Without micromamba they show "not run".
build-bench: | build/microecs
build/microecs:
	@if command -v micromamba >/dev/null; then \
		micromamba create -q -y -p $(CURDIR)/$@ --override-channels -c conda-forge python=3.12 pip && \
		$@/bin/pip install -q --disable-pip-version-check microecs==0.8.7 \
			$(shell grep -E '^(numpy|msgpack)==' scripts/requirements.txt) || \
		{ rm -rf $@; echo "microecs could not be installed."; }; \
	fi
