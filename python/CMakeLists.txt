# The Python package. It is laid out in python/manychain of the build folder, where the tests import it.
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_DIR
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

sources_under(binding_sources ${PROJECT_SOURCE_DIR}/host/python)
nanobind_add_module(manychain_python STABLE_ABI NB_SUPPRESS_WARNINGS ${binding_sources})
set(package ${CMAKE_CURRENT_BINARY_DIR}/manychain)
set_target_properties(manychain_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
target_link_libraries(manychain_python PRIVATE manychain_io)
# Other extensions in the process have their own fmt or CUDA runtime.
target_link_options(manychain_python PRIVATE LINKER:--exclude-libs,ALL)

if(NOT SKBUILD)
  file(MAKE_DIRECTORY ${package})
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/manychain manychain/*.*)
  foreach(name ${files})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/manychain/${name} ${package}/${name} SYMBOLIC)
  endforeach()
  return()
endif()

# A wheel loads netCDF through an empty library that links it. auditwheel then finds netCDF, and packs it under a name
# that no other package's copy has.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(manychain_netcdf MODULE ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
target_link_libraries(manychain_netcdf PRIVATE $<TARGET_FILE:netCDF::netcdf>)
target_link_options(manychain_netcdf PRIVATE LINKER:--no-as-needed)
set_source_files_properties(${PROJECT_SOURCE_DIR}/host/files/netcdf.cpp TARGET_DIRECTORY manychain_io PROPERTIES
                            COMPILE_DEFINITIONS MANYCHAIN_NETCDF="libmanychain_netcdf.so")

set(carried manychain manychain_python manychain_netcdf)
if(TARGET manychain_mpi)
  list(APPEND carried manychain_mpi)
endif()
set_target_properties(${carried} PROPERTIES INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
add_custom_target(wheel_files)
add_dependencies(wheel_files ${carried})
install(TARGETS ${carried} DESTINATION manychain)
install(FILES _manychain_command.py DESTINATION .)
