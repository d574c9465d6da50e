# Benchmarks of one stage, built only when named.
add_executable(bench_diagnostics EXCLUDE_FROM_ALL diagnostics.cpp)
target_link_libraries(bench_diagnostics PRIVATE manychain_sampling fmt::fmt)
