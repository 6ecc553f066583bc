# make          builds the daemon, the C client and ecsctl into build/
# make run      installs what is missing, builds, and starts the daemon with a demo (options in ARGS)
# make test     installs what is missing and runs every test
# make lint     checks formatting, static analysis, types and layering
# make bench    measures ecsd beside its peers
# make fuzz     fuzzes every parser, for FUZZ_SECONDS each
# make soak     holds a daemon under a memory cap against a thousand unruly clients
# make docs     rewrites docs/methods.md from the command table
# make install  copies the programs, the C client and the manual under PREFIX
# make deb, make wheel, make js   put a package in build/dist

JOBS ?= $(shell nproc)
VENV := build/venv
SUBMAKE = $(MAKE) --no-print-directory -j$(JOBS)

.PHONY: all run test lint bench install clean
.DELETE_ON_ERROR:
all:

# The others build on what these define.
FOUNDATIONS := $(addprefix scripts/make/,compile.mk kernels.mk server.mk)
include $(FOUNDATIONS)
include $(filter-out $(FOUNDATIONS),$(sort $(wildcard scripts/make/*.mk)))

# Set-up runs first and the work in a second make, which then finds the new packages.
run:
	@scripts/setup.sh build node
	@$(SUBMAKE) all
	@exec build/ecsd --demo $(ARGS)

test:
	@scripts/setup.sh build node test
	@$(SUBMAKE) run-tests

lint:
	@scripts/setup.sh build node test lint
	@$(SUBMAKE) run-lint

bench:
	@scripts/setup.sh build node test bench
	@$(SUBMAKE) run-bench

clean:
	rm -rf build
