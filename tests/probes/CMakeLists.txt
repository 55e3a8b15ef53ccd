# Small programs through which the cluster tests drive one library at a time.
foreach(name probe_node probe_store)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE henge_node)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/probes)
endforeach()
