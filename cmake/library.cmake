# manychain::manychain, for other projects. It is shared, so that they need none of the packages that built it.
add_library(manychain_library SHARED $<TARGET_OBJECTS:manychain_io> $<TARGET_OBJECTS:manychain_sampling> ${kernel_objects})
add_library(manychain::manychain ALIAS manychain_library)
target_link_libraries(manychain_library PRIVATE manychain_io)
target_compile_features(manychain_library PUBLIC cxx_std_20)
file(GLOB public_headers CONFIGURE_DEPENDS include/manychain/*.hpp)
target_sources(manychain_library INTERFACE FILE_SET HEADERS BASE_DIRS include FILES ${public_headers})
set_target_properties(manychain_library PROPERTIES OUTPUT_NAME manychain EXPORT_NAME manychain
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# Only the namespace manychain is exported, so a program's own fmt, Eigen or CUDA runtime cannot clash with those here.
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: _ZN9manychain*; _ZNK9manychain*; _ZT?N9manychain*; local: *; };\n")
target_link_options(manychain_library PRIVATE LINKER:--version-script=${PROJECT_BINARY_DIR}/exports.map
                    LINKER:--no-undefined)

if(NOT PROJECT_IS_TOP_LEVEL AND NOT MANYCHAIN_INSTALL)
  set_target_properties(manychain PROPERTIES EXCLUDE_FROM_ALL ON)
  if(TARGET manychain_mpi)
    set_target_properties(manychain_mpi PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endif()
