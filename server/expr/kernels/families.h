// Each file in this folder is a family of kernels, and is compiled once for each instruction set.
// Its only export installs its kernels, under a name that ends in that of the set.
#ifndef ECSD_EXPR_KERNELS_FAMILIES_H
#define ECSD_EXPR_KERNELS_FAMILIES_H

#include "server/expr/kernels.h"

typedef void Installer(Kernels *kernels);

enum {
    FAMILY_COUNT = 6,
};

#define FAMILIES(set)                                                                              \
    install_integers_##set, install_floats_##set, install_masks_##set, install_casts_##set,        \
        install_layout_##set, install_transcendentals_##set

Installer FAMILIES(baseline), FAMILIES(avx2), FAMILIES(avx512);

#if defined(CLONE_AVX512)
#define INSTALLER(family) install_##family##_avx512
#elif defined(CLONE_AVX2)
#define INSTALLER(family) install_##family##_avx2
#else
#define INSTALLER(family) install_##family##_baseline
#endif

#endif
