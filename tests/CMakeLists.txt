# Each folder with tests is one program, named after it: tests/model becomes test_model.
find_package(GTest REQUIRED)
file(GLOB test_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM test_files REPLACE "/.*" "" OUTPUT_VARIABLE suites)
list(REMOVE_DUPLICATES suites)
foreach(suite ${suites})
  sources_under(sources ${suite})
  add_executable(test_${suite} ${sources})
  target_compile_options(test_${suite} PRIVATE -O1)
  target_compile_definitions(test_${suite} PRIVATE MANYCHAIN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(test_${suite} PRIVATE manychain_io Eigen3::Eigen fmt::fmt GTest::gtest_main)
  add_test(NAME ${suite} COMMAND test_${suite})
endforeach()

# The packs' Philox is held against cuRAND's in each instruction set.
target_compile_definitions(test_cuda PRIVATE MANYCHAIN_ISA=baseline)
if(MANYCHAIN_CUDA)
  foreach(suite test_cuda test_cuda_runtime)
    target_compile_definitions(${suite} PRIVATE MANYCHAIN_CUDA THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)
    target_include_directories(${suite} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_INCLUDE_DIRS}/cccl)
  endforeach()
  target_link_libraries(test_cuda_runtime PRIVATE GTest::gmock)
  foreach(isa avx2 avx512)
    if(TARGET manychain_lanes_${isa})
      add_library(pack_words_${isa} OBJECT cuda/pack_words.cpp)
      target_compile_definitions(pack_words_${isa} PRIVATE MANYCHAIN_ISA=${isa})
      target_compile_options(pack_words_${isa} PRIVATE $<TARGET_PROPERTY:manychain_lanes_${isa},COMPILE_OPTIONS>)
      target_link_libraries(test_cuda PRIVATE pack_words_${isa})
    endif()
  endforeach()
endif()

# Most of the kernels' tests run again in each narrower instruction set that this processor has.
target_compile_definitions(test_kernels PRIVATE MANYCHAIN_ISA=baseline)
foreach(isa avx2 avx512)
  if(TARGET manychain_lanes_${isa})
    add_library(pack_probe_${isa} OBJECT kernels/pack_probe.cpp)
    target_compile_definitions(pack_probe_${isa} PRIVATE MANYCHAIN_ISA=${isa})
    target_compile_options(pack_probe_${isa} PRIVATE $<TARGET_PROPERTY:manychain_lanes_${isa},COMPILE_OPTIONS>)
    target_link_libraries(test_kernels PRIVATE pack_probe_${isa})
  endif()
endforeach()
if(TARGET manychain_lanes_avx2)
  foreach(isa baseline avx2)
    add_test(NAME kernels_${isa} COMMAND test_kernels
             --gtest_filter=*Primitives*:Likelihood.*:*/two:*/poisson)
    set_tests_properties(kernels_${isa} PROPERTIES ENVIRONMENT MANYCHAIN_ISA=${isa}
                                                   SKIP_REGULAR_EXPRESSION "this processor runs only")
  endforeach()
endif()

# Valgrind lacks AVX-512, so it also shows whether the linker kept a wide copy of a shared function.
find_program(VALGRIND valgrind)
if(VALGRIND AND NOT MANYCHAIN_SANITIZE)
  add_test(NAME valgrind COMMAND ${VALGRIND} --quiet --error-exitcode=1 $<TARGET_FILE:test_fit> --gtest_filter=Fit.Small)
endif()

add_test(NAME reference COMMAND sh -c [[test -x "$0" || exit 77; exec "$0" "$@"]]
                                ${PROJECT_SOURCE_DIR}/../shared/reference/check $<TARGET_FILE:manychain> --needs core)
set_tests_properties(reference PROPERTIES SKIP_RETURN_CODE 77)

add_executable(reference_sampler EXCLUDE_FROM_ALL hard_cases/reference_sampler.cpp)
target_compile_options(reference_sampler PRIVATE -O3 -ffast-math -march=native)

# The Python tests hold this example's draws against the command's.
add_executable(refit ${PROJECT_SOURCE_DIR}/examples/cpp/refit.cpp)
set_target_properties(refit PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(refit PRIVATE manychain::manychain)
