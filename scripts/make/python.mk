# The Python client. `make wheel` packs it, with a copy of the daemon for private worlds.

.PHONY: test-python test-microecs wheel
run-tests: test-python

test-python: all build/checked/ecsd $(VENV)/ready
	PYTHONPATH=$(CURDIR)/client/python/src:$(CURDIR)/tests/e2e $(PYTEST) tests/python $(ARGS)

test-microecs: build/ecsd build/microecs
	$(TEST_ENV) PYTHONPATH=client/python/src build/microecs/bin/python tests/python/oracle.py

# The wheel is for this system alone, since the daemon in it uses the system's libraries.
wheel: build/ecsd $(VENV)/ready
	rm -rf build/wheel && cp -r client/python build/wheel
	install -D build/ecsd build/wheel/src/ecsd/bin/ecsd
	$(VENV)/bin/pip wheel -q --disable-pip-version-check --no-deps -w build/dist \
		--config-settings=--build-option=--plat-name=linux_$(shell uname -m) ./build/wheel

# The peer of the Python rows needs Python 3.12. Without micromamba they show "not run".
build-bench: | build/microecs
build/microecs:
	@if command -v micromamba >/dev/null; then \
		micromamba create -q -y -p $(CURDIR)/$@ --override-channels -c conda-forge python=3.12 pip && \
		$@/bin/pip install -q --disable-pip-version-check microecs==0.8.7 \
			$(shell grep -E '^(numpy|msgpack)==' scripts/requirements.txt) || \
		{ rm -rf $@; echo "microecs could not be installed."; }; \
	fi
