# Writes report/assets.cpp in the build folder: the page, its style and scripts, and D3 with its licence.
cmake_path(GET D3_SCRIPT PARENT_PATH d3_folder)
find_file(D3_LICENCE NAMES LICENSE copyright HINTS ${d3_folder}/.. /usr/share/doc/node-d3 NO_DEFAULT_PATH REQUIRED)

# Sets `variable` to the files' text. A change to one of them configures the build again.
function(read_assets variable)
  set(text "")
  foreach(path ${ARGN})
    file(READ ${path} part)
    string(APPEND text "${part}")
  endforeach()
  set(${variable} "${text}" PARENT_SCOPE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
endfunction()

set(web ${CMAKE_CURRENT_LIST_DIR}/web)
# The first four define what the others use as they load.
set(scripts ${web}/words.js ${web}/marks.js ${web}/axes.js ${web}/figure.js)
file(GLOB all_scripts CONFIGURE_DEPENDS ${web}/*.js)
list(APPEND scripts ${all_scripts})
list(REMOVE_DUPLICATES scripts)
read_assets(page_text ${web}/page.html)
read_assets(style_text ${web}/page.css)
read_assets(scripts_text ${scripts})
read_assets(d3_text ${D3_SCRIPT})
read_assets(licence_text ${D3_LICENCE})
configure_file(${CMAKE_CURRENT_LIST_DIR}/assets.cpp.in report/assets.cpp @ONLY)
