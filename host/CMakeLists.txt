# The sampling library does no I/O.
sources_under(sampling_sources support diagnostics)
add_library(manychain_sampling STATIC ${sampling_sources})
target_link_libraries(manychain_sampling PRIVATE Eigen3::Eigen fmt::fmt hwy::hwy_contrib Threads::Threads)

# Without fused multiply-adds the diagnostics give the same bits on every instruction set, and round as ArviZ does.
sources_under(diagnostics_sources diagnostics)
set_source_files_properties(${diagnostics_sources} PROPERTIES COMPILE_OPTIONS
                            "-ftree-vectorize;-fopenmp-simd;-ffp-contract=off;-fno-trapping-math")

find_library(CSV_LIBRARY csv REQUIRED)
sources_under(io_sources table)
add_library(manychain_io STATIC ${io_sources})
target_link_libraries(manychain_io PUBLIC manychain_sampling PRIVATE fmt::fmt ${CSV_LIBRARY})
