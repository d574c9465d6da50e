# The sampling library does no I/O.
sources_under(sampling_sources support diagnostics)
add_library(manychain_sampling STATIC ${sampling_sources})
target_link_libraries(manychain_sampling PRIVATE Eigen3::Eigen fmt::fmt hwy::hwy_contrib Threads::Threads)
