# A third daemon, under ThreadSanitizer, for tests/e2e/test_threads.py. It is not optimised, so it
# builds quickly. It runs the baseline kernels, and the other sets are only linked.

THREADS_OBJECTS := $(patsubst %.c,build/threads/%.o,$(call sources,server proto))

build/threads/%.o: %.c
	@mkdir -p $(@D)
	@echo "cc $< (threads)"
	@clang $(C_DIALECT) -gline-tables-only -fsanitize=thread -MMD -MP -c $< -o $@

-include $(THREADS_OBJECTS:.o=.d)

build/threads/ecsd: $(THREADS_OBJECTS) $(call release,$(KERNEL_CLONES))
	@echo "link $@"
	@clang -fsanitize=thread $^ $(SERVER_LIBS) -o $@

test-e2e: build/threads/ecsd
