# The daemon.

SERVER_SOURCES := $(call sources,server) $(KERNEL_CLONES) $(PROTO_SOURCES)
SERVER_LIBS = $(call libs,$(SERVER_PACKAGES)) -lm -pthread

all: build/ecsd

# A small request passes through a dozen files, so they are optimised together. The kernels would
# only make the link slow, and the optimiser loses the files that assets.c embeds by assembly.
LTO ?= -flto=auto
LTO_SOURCES := $(filter-out %/assets.c,$(call sources,$(addprefix server/,base store command net)))
# On x86, GCC clears a struct with `rep stos`, which takes longer to start than memset does to finish.
BY_MEMSET := $(shell $(CC) -mstringop-strategy=libcall -E - </dev/null >/dev/null 2>&1 && \
	echo -mstringop-strategy=libcall)
$(call release,$(LTO_SOURCES)): OBJECT_FLAGS += $(LTO) $(BY_MEMSET)

build/ecsd: $(call release,$(SERVER_SOURCES))
	@echo "link $@"
	@$(CC) $(CFLAGS) -ffp-contract=off $(LTO) $(BY_MEMSET) $(LDFLAGS) $^ $(SERVER_LIBS) -o $@

build/checked/ecsd: $(call checked,$(SERVER_SOURCES))
	@echo "link $@"
	@$(CC) $(SANITIZE) $^ $(SERVER_LIBS) -o $@
