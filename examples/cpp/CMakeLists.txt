# Uses an installed manychain if there is one, and otherwise fetches it from -DMANYCHAIN_URL=... and builds it.
cmake_minimum_required(VERSION 3.25)
project(examples CXX)

include(FetchContent)
FetchContent_Declare(manychain GIT_REPOSITORY "${MANYCHAIN_URL}" GIT_TAG main FIND_PACKAGE_ARGS 0.1)
FetchContent_MakeAvailable(manychain)

add_executable(refit refit.cpp)
target_link_libraries(refit PRIVATE manychain::manychain)
