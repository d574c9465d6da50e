# Both back ends, as objects that join the sampling library.
add_library(manychain_kernels OBJECT cpu/backend.cpp cpu/buffer.cpp cpu/parallel.cpp cuda/plan.cpp)
set(kernel_objects $<TARGET_OBJECTS:manychain_kernels>)

if(MANYCHAIN_CUDA)
  add_library(manychain_cuda OBJECT cuda/gpu.cpp cuda/kernels.cu cuda/sums.cu)
  target_link_libraries(manychain_cuda PRIVATE CUDA::toolkit fmt::fmt)
  target_compile_definitions(manychain_cuda PRIVATE $<$<COMPILE_LANGUAGE:CXX>:MANYCHAIN_CUDA_IMAGES="${cuda_image_names}">)
  # CMake 3.25 does not know CUDA's C++20. Flushing denormal numbers would cost the observation loop two instructions.
  list(TRANSFORM cuda_images PREPEND "-gencode=arch=compute_75,code=" OUTPUT_VARIABLE cuda_options)
  list(APPEND cuda_options -std=c++20 -Werror=cross-execution-space-call -prec-div=false -prec-sqrt=false)
  target_compile_options(manychain_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_options}>")
  list(APPEND kernel_objects $<TARGET_OBJECTS:manychain_cuda>)
  set(kernel_libraries CUDA::cudart_static PARENT_SCOPE)
else()
  target_sources(manychain_kernels PRIVATE cuda/absent.cpp)
endif()

# The chain code, once for each instruction set.
function(add_lanes isa)
  add_library(manychain_lanes_${isa} OBJECT cpu/lanes.cpp)
  target_compile_definitions(manychain_lanes_${isa} PRIVATE MANYCHAIN_ISA=${isa})
  target_compile_options(manychain_lanes_${isa} PRIVATE -ffp-contract=fast -fno-trapping-math -Wno-psabi ${ARGN}
                         "$<$<CXX_COMPILER_ID:GNU>:-fschedule-insns;-fsched-pressure>")
  set(kernel_objects ${kernel_objects} $<TARGET_OBJECTS:manychain_lanes_${isa}> PARENT_SCOPE)
endfunction()
add_lanes(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_lanes(avx2 -mavx2 -mfma)
  add_lanes(avx512 -mavx512f -mavx512dq -mavx512vl -mfma)
endif()
set(kernel_objects ${kernel_objects} PARENT_SCOPE)
