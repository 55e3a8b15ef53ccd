henge_folder(cli USES node catalog segment dialect sql PACKAGES hiredis libedit PROGRAM henge)
target_compile_definitions(henge_cli PRIVATE HENGE_VERSION="${PROJECT_VERSION}")

# The manual pages come from the tables in the program itself.
add_custom_command(TARGET henge POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E rm -rf generated
  COMMAND henge manual generated)
