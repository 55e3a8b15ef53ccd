# Each test_*.c is one program, linked with the shared helpers in support/ and with every folder.
get_property(libraries GLOBAL PROPERTY HENGE_LIBRARIES)
file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(henge_test_support STATIC ${support})
target_link_libraries(henge_test_support PUBLIC ${libraries})
henge_link_packages(henge_test_support cmocka)

file(GLOB_RECURSE tests CONFIGURE_DEPENDS test_*.c)
foreach(source ${tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE henge_test_support)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/unit)
endforeach()

# Henge reads and writes Roaring bitmaps itself. The library is the independent check on their format.
target_link_libraries(test_roaring PRIVATE roaring)

target_compile_definitions(test_expression_cases PRIVATE CASE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/expr/cases")
