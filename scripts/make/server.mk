# The daemon.

SERVER_SOURCES := $(call sources,server) $(KERNEL_CLONES) $(PROTO_SOURCES)
SERVER_LIBS = $(call libs,$(SERVER_PACKAGES)) -lm -pthread

all: build/ecsd

# A small request passes through a dozen files, so inlining across them is worth a sixth of its time.
# The kernels gain nothing from it, and would make the link slow.
LTO ?= -flto=auto
$(call release,$(call sources,server/base server/store server/command server/net)): OBJECT_FLAGS += $(LTO)

build/ecsd: $(call release,$(SERVER_SOURCES))
	@echo "link $@"
	@$(CC) $(CFLAGS) -ffp-contract=off $(LTO) $(LDFLAGS) $^ $(SERVER_LIBS) -o $@

build/checked/ecsd: $(call checked,$(SERVER_SOURCES))
	@echo "link $@"
	@$(CC) $(SANITIZE) $^ $(SERVER_LIBS) -o $@
