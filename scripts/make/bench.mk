# The benchmark: a program for each C file in tests/bench/groups, and the peers to run beside them.

PEERS := build/peers
BENCH_SUPPORT := $(call release,$(call sources,tests/bench/support))
BENCH_GROUPS := $(patsubst tests/bench/groups/%.c,build/bench/%,$(call sources,tests/bench/groups))
ENTT_PROGRAMS := build/bench/entt32 build/bench/entt64

.PHONY: run-bench build-bench

run-bench: build-bench
	@PYTHONPYCACHEPREFIX=$(CURDIR)/build/cache/python $(VENV)/bin/python tests/bench/run.py $(ARGS)

build-bench: all $(BENCH_GROUPS) $(ENTT_PROGRAMS) $(VENV)/bench-ready

$(VENV)/bench-ready: $(VENV)/ready
	$(VENV)/bin/pip install -q --disable-pip-version-check 'scipy>=1.13'
	@touch $@

$(BENCH_GROUPS): build/bench/%: build/release/tests/bench/groups/%.o $(BENCH_SUPPORT) build/libecsd.a
	@mkdir -p $(@D)
	@echo "link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(CLIENT_LIBS) -lm -pthread -o $@

# Without micromamba there is no EnTT, and Debian's Redis stands in for Valkey. Its redis-server
# package is only a link to this program, and a system service that nobody asked for.
$(PEERS):
	@if command -v micromamba >/dev/null; then \
		micromamba create -q -y -p $(CURDIR)/$@ --override-channels -c conda-forge \
			'entt=3.*' valkey-server || { rm -rf $@; echo "The peers could not be installed."; }; \
	fi
	@if [ ! -d $@ ] && scripts/setup.sh redis; then \
		mkdir -p build/bench && ln -sf /usr/bin/redis-check-rdb build/bench/redis-server; \
	fi

# EnTT's default 32-bit ids end at about a million entities.
$(ENTT_PROGRAMS): build/bench/entt%: tests/bench/peers/entt.cpp \
		build/release/tests/bench/support/measure.o | $(PEERS)
	@mkdir -p $(@D)
	@if [ -d $(PEERS)/include/entt ]; then \
		echo "c++ $@"; \
		$(CXX) -std=c++20 -O3 -march=native -DNDEBUG -Wall -Wextra -I. -isystem $(PEERS)/include \
			-DENTT_ID_TYPE=std::uint$*_t -include cstdint $^ -o $@; \
	fi

# Its loops are the peer, so they get the best code that this compiler has for this machine.
build/release/tests/bench/groups/expressions.o: OBJECT_FLAGS = -O3 -march=native -fno-math-errno \
	-fno-trapping-math

.PHONY: chart
chart: $(VENV)/ready
	$(VENV)/bin/python scripts/draw_benchmarks.py
