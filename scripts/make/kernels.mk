# The expression kernels. Each source is compiled for the baseline and, on x86-64, again as
# NAME.avx2.o and NAME.avx512.o; the daemon picks a set when it starts.

KERNEL_SOURCES := $(call sources,server/expr/kernels)
KERNEL_SETS := $(if $(filter x86_64-%,$(shell $(CC) -dumpmachine)),avx2 avx512)
KERNEL_CLONES := $(foreach set,$(KERNEL_SETS),$(KERNEL_SOURCES:.c=.$(set).c))

# None of these changes a result. They let loops with conditions and square roots be vectorised.
KERNEL_FLAGS := -fno-math-errno -fno-trapping-math -fno-strict-aliasing
avx2_FLAGS := -DCLONE_AVX2 -mavx2
avx512_FLAGS := -DCLONE_AVX512 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mprefer-vector-width=512
CLONE_FLAGS = $($(subst .,,$(suffix $(basename $@)))_FLAGS)

build/release/server/expr/kernels/%.o: OBJECT_FLAGS = -O3 -g1 $(KERNEL_FLAGS) $(CLONE_FLAGS)
build/checked/server/expr/kernels/%.o: OBJECT_FLAGS = -g1 $(KERNEL_FLAGS) $(CLONE_FLAGS)

define clone_rules
build/release/%.$(1).o: %.c
	$$(compile_release)
build/checked/%.$(1).o: %.c
	$$(compile_checked)
endef
$(foreach set,$(KERNEL_SETS),$(eval $(call clone_rules,$(set))))
