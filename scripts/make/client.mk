# libecsd, ecsctl, and their C tests.

OBJCOPY ?= objcopy

VERSION := $(shell sed -n 's/.*define ECSD_VERSION "\(.*\)"/\1/p' include/ecsd/types.h)
SONAME := libecsd.so.$(firstword $(subst ., ,$(VERSION)))

CLIENT_SOURCES := $(call sources,client/c) $(PROTO_SOURCES)
CLIENT_LIBS = $(call libs,$(MSGPACK) libcjson openssl) -lm
CLI_SOURCES := $(call sources,client/cli)
CLI_LIBS = $(CLIENT_LIBS) $(call libs,libedit glib-2.0)
LIBRARY_OBJECTS := $(patsubst %.c,build/library/%.o,$(CLIENT_SOURCES))
# NDEBUG drops the assertions in msgpack-c's headers: the library never aborts.
LIBRARY_FLAGS := -DNDEBUG -fPIC -fno-semantic-interposition
# A request passes through small functions in several files, so GCC optimises them together.
ifeq ($(findstring clang,$(shell $(CC) --version 2>/dev/null)),)
LIBRARY_FLAGS += -flto
MERGE_FLAGS := -flto-partition=one -flinker-output=nolto-rel
endif

all: build/libecsd.a build/libecsd.so build/ecsctl

build/library/%.o: %.c
	@mkdir -p $(@D)
	@echo "cc $< (library)"
	@$(CC) $(C_DIALECT) $(CPPFLAGS) $(CFLAGS) $(LIBRARY_FLAGS) -MMD -MP -c $< -o $@

-include $(LIBRARY_OBJECTS:.o=.d)

# Both libraries are made from this one object, in which only the names that start with ecsd_ are
# global, so that no other can clash with a program's own.
build/library/ecsd.o: $(LIBRARY_OBJECTS)
	@echo "link $@"
	@$(CC) $(CFLAGS) $(LIBRARY_FLAGS) $(MERGE_FLAGS) -r $^ -o $@
	@$(OBJCOPY) --wildcard --keep-global-symbol='ecsd_*' $@

build/libecsd.a: build/library/ecsd.o
	@$(AR) rcs $@ $^

build/libecsd.so: build/library/ecsd.o
	@echo "link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),-z,defs,-Bsymbolic-functions \
		$^ $(CLIENT_LIBS) -o $@
	@ln -sf libecsd.so build/$(SONAME)

build/ecsctl: $(call release,$(CLI_SOURCES) $(CLIENT_SOURCES))
	@echo "link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(CLI_LIBS) -o $@

build/checked/ecsctl: $(call checked,$(CLI_SOURCES) $(CLIENT_SOURCES))
	@echo "link $@"
	@$(CC) $(SANITIZE) $^ $(CLI_LIBS) -o $@

build/checked/client-tests: $(call checked,$(call sources,tests/client) $(CLIENT_SOURCES))
	@echo "link $@"
	@$(CC) $(SANITIZE) $^ $(CLIENT_LIBS) $(call libs,criterion) -pthread -o $@

.PHONY: test-client
run-tests: test-client
test-e2e: build/checked/ecsctl

test-client: build/checked/client-tests build/checked/ecsd
	$(TEST_ENV) $< $(ARGS)
	$(TEST_ENV) TEST_OVER_TLS=1 $< --filter '@(pipeline|query)/*' $(ARGS)
