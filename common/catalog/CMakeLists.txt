henge_folder(catalog USES vector net segment storage PACKAGES hiredis)

# The files of scripts/ are one Lua program, which redis.c includes as a list of bytes.
set(program "")
foreach(part prelude cluster tasks commits documents edits recovery dispatch)
  set(path ${CMAKE_CURRENT_SOURCE_DIR}/scripts/${part}.lua)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} digits HEX)
  string(APPEND program ${digits})
endforeach()
string(REGEX REPLACE "(..)" "0x\\1," program ${program})
file(CONFIGURE OUTPUT program.inc CONTENT "${program}\n")
target_include_directories(henge_catalog PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
