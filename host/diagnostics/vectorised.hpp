// Marks a function whose loops the compiler builds for each instruction set, to be chosen when the program loads.
#pragma once

// This folder is compiled without fused multiply-adds, and sums name their lanes, so every clone gives the same bits.
#if defined(__x86_64__) && defined(__linux__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define MANYCHAIN_VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define MANYCHAIN_VECTORISED
#endif
