# `make docs` rewrites the pages that are made from the source. A test checks that they are current.

.PHONY: docs
docs: build/ecsd build/ecsctl
	python3 scripts/write_methods.py >build/methods.md
	@mv build/methods.md docs/methods.md
