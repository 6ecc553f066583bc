# The daemon.

SERVER_SOURCES := $(call sources,server) $(KERNEL_CLONES) $(PROTO_SOURCES)
SERVER_LIBS = $(call libs,$(SERVER_PACKAGES)) -lm -pthread

all: build/ecsd

# A small request passes through a dozen files, so they are optimised together. The kernels would
# only make the link slow, and the optimiser loses the files that assets.c embeds by assembly.
LTO ?= -flto=auto
LTO_SOURCES := $(filter-out %/assets.c,$(call sources,$(addprefix server/,base store command net)))
$(call release,$(LTO_SOURCES)): OBJECT_FLAGS += $(LTO)

build/ecsd: $(call release,$(SERVER_SOURCES))
	@echo "link $@"
	@$(CC) $(CFLAGS) -ffp-contract=off $(LTO) $(LDFLAGS) $^ $(SERVER_LIBS) -o $@

build/checked/ecsd: $(call checked,$(SERVER_SOURCES))
	@echo "link $@"
	@$(CC) $(SANITIZE) $^ $(SERVER_LIBS) -o $@
