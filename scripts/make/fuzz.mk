# Fuzzing, with clang's libFuzzer. `make fuzz` runs every target for FUZZ_SECONDS, and
# `make fuzz-NAME` one. What they learn stays in build/fuzz/corpus for the next run, and an input
# that fails is written to build/fuzz/findings. The tests make a short run from a fixed seed.

FUZZ_TARGETS := frames http match expression snapshot log scene
FUZZ_SECONDS ?= 300
FUZZ_TEST_RUNS := 500

# Only gcc defines the macro by which the heap knows to let ASan see its allocations. Only clang's
# pointer check objects to NULL + 0, which is how our loops find the end of an empty array.
FUZZ_FLAGS := -O1 -gline-tables-only $(SANITIZE) -fno-sanitize=pointer-overflow \
	-D__SANITIZE_ADDRESS__
FUZZ_SOURCES = $(call sources,tests/fuzz server proto) tests/support/writer.c
FUZZ_OBJECTS = $(patsubst %.c,build/fuzz/%.o,$(filter-out server/main.c,$(FUZZ_SOURCES)))

# Neither the kernels' branches nor the mutator's say anything about an input.
COVERAGE := -fsanitize=fuzzer-no-link
build/fuzz/server/expr/kernels/%.o: COVERAGE := -O0
build/fuzz/tests/%.o: COVERAGE :=

build/fuzz/%.o: %.c
	@mkdir -p $(@D)
	@echo "cc $< (fuzz)"
	@clang $(C_DIALECT) $(FUZZ_FLAGS) $(COVERAGE) -MMD -MP -c $< -o $@

-include $(FUZZ_OBJECTS:.o=.d)

# The targets run the baseline kernels, so the other sets are only linked.
build/fuzz/fuzzer: $(FUZZ_OBJECTS) $(call release,$(KERNEL_CLONES))
	@echo "link $@"
	@clang $(SANITIZE) -fsanitize=fuzzer $^ $(SERVER_LIBS) -o $@

# Runs target $* with these options, on the seeds in this folder.
define fuzz
	@rm -rf $(2) && mkdir -p $(2) build/fuzz/corpus/$* build/fuzz/findings
	@$(TEST_ENV) $< --target=$* --sow=$(2) -dict=tests/fuzz/seeds/words.dict -max_len=16384 \
		-timeout=60 -artifact_prefix=build/fuzz/findings/$*- -print_final_stats=1 $(1) $(2) \
		2>$(2).log || { tail -n 80 $(2).log; false; }
	@echo "fuzz $*: $$(grep DONE $(2).log)"
endef

.PHONY: fuzz test-fuzz
run-tests: test-fuzz

fuzz:
	@scripts/setup.sh build test
	@$(SUBMAKE) $(FUZZ_TARGETS:%=fuzz-%)

fuzz-%: build/fuzz/fuzzer
	$(call fuzz,-max_total_time=$(FUZZ_SECONDS) $(ARGS) build/fuzz/corpus/$*,build/fuzz/seeds/$*)

test-fuzz: $(FUZZ_TARGETS:%=test-fuzz-%)

test-fuzz-%: build/fuzz/fuzzer
	$(call fuzz,-seed=1 -runs=$(FUZZ_TEST_RUNS),build/fuzz/test/$*)
