# The daemon.

SERVER_SOURCES := $(call sources,server) $(KERNEL_CLONES) $(PROTO_SOURCES)
SERVER_LIBS = $(call libs,$(SERVER_PACKAGES)) -lm -pthread

all: build/ecsd

build/ecsd: $(call release,$(SERVER_SOURCES))
	@echo "link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(SERVER_LIBS) -o $@

build/checked/ecsd: $(call checked,$(SERVER_SOURCES))
	@echo "link $@"
	@$(CC) $(SANITIZE) $^ $(SERVER_LIBS) -o $@
