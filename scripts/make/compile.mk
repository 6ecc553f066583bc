# How C is compiled. Every source has two objects: build/release for users, and build/checked,
# under ASan and UBSan with warnings as errors, for the tests.

CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

# msgpack-c changed its pkg-config name in 6.0.
MSGPACK := $(shell $(PKG_CONFIG) --exists msgpack-c 2>/dev/null && echo msgpack-c || echo msgpack)
SERVER_PACKAGES := libuv libwebsockets openssl glib-2.0 libxxhash sleef libcjson $(MSGPACK)
libs = $(shell $(PKG_CONFIG) --libs $(1))
PACKAGE_FLAGS := $(patsubst -I%,-isystem %,\
	$(shell $(PKG_CONFIG) --cflags $(SERVER_PACKAGES) 2>/dev/null))

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2
# Contracting a*b+c into one instruction would make results differ between CPUs.
C_DIALECT := -std=c11 -D_GNU_SOURCE -ffp-contract=off -I. -Iinclude $(PACKAGE_FLAGS) $(WARNINGS)
SANITIZE := -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all \
	-fno-omit-frame-pointer

sources = $(sort $(shell find $(1) -name '*.c' 2>/dev/null))
release = $(patsubst %.c,build/release/%.o,$(1))
checked = $(patsubst %.c,build/checked/%.o,$(1))

PROTO_SOURCES := $(call sources,proto)

# A rule may add to OBJECT_FLAGS for its own objects.
define compile_release
	@mkdir -p $(@D)
	@echo "cc $<"
	@$(CC) $(C_DIALECT) $(CPPFLAGS) $(CFLAGS) $(OBJECT_FLAGS) -MMD -MP -c $< -o $@
endef

define compile_checked
	@mkdir -p $(@D)
	@echo "cc $< (checked)"
	@$(CC) $(C_DIALECT) -Werror -O1 -g $(SANITIZE) $(OBJECT_FLAGS) -MMD -MP -c $< -o $@
endef

build/release/%.o: %.c
	$(compile_release)

build/checked/%.o: %.c
	$(compile_checked)

-include $(shell find build/release build/checked -name '*.d' 2>/dev/null)
