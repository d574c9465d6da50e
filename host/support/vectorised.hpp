// Marks a function whose loops the compiler builds for each instruction set, to be chosen when the program loads.
#pragma once

// Such loops use `#pragma omp simd`. The diagnostics are built without fused multiply-adds, so their clones agree.
#if defined(__x86_64__) && defined(__linux__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define MANYCHAIN_VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define MANYCHAIN_VECTORISED
#endif
