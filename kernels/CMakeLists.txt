# Both back ends, as objects that join the sampling library.
add_library(manychain_kernels OBJECT cpu/backend.cpp cuda/absent.cpp)
set(kernel_objects $<TARGET_OBJECTS:manychain_kernels>)

# The chain code, once for each instruction set.
function(add_lanes isa)
  add_library(manychain_lanes_${isa} OBJECT cpu/lanes.cpp)
  target_compile_definitions(manychain_lanes_${isa} PRIVATE MANYCHAIN_ISA=${isa})
  target_compile_options(manychain_lanes_${isa} PRIVATE -ffp-contract=fast -fno-trapping-math -Wno-psabi ${ARGN})
  set(kernel_objects ${kernel_objects} $<TARGET_OBJECTS:manychain_lanes_${isa}> PARENT_SCOPE)
endfunction()
add_lanes(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_lanes(avx2 -mavx2 -mfma)
  add_lanes(avx512 -mavx512f -mavx512dq -mavx512vl -mfma)
endif()
set(kernel_objects ${kernel_objects} PARENT_SCOPE)
