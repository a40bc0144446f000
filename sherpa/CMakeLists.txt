find_program(SHERPA_CONFIG Sherpa-config)
if(SHERPA_CONFIG)
  foreach(item version incdir libdir)
    execute_process(COMMAND ${SHERPA_CONFIG} --${item} OUTPUT_VARIABLE sherpa_${item}
                    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  endforeach()
endif()
if(NOT sherpa_version MATCHES "^2\\.2\\.")
  message(STATUS "Sherpa 2.2 was not found: no Sherpa plugin")
  return()
endif()

# Sherpa's own symbols come from the program that loads the plugin.
add_library(SherpaNNProvider MODULE
  channel.cpp durham_selector.cpp generator.cpp hook.cpp lhe_output.cpp loop_induced.cpp
  named_weights.cpp olp_process.cpp run_card.cpp virtuals.cpp)
target_include_directories(SherpaNNProvider SYSTEM PRIVATE ${sherpa_incdir})
target_link_libraries(SherpaNNProvider PRIVATE ampnn_blha)
target_link_options(SherpaNNProvider PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
install_plugin(SherpaNNProvider lib ${sherpa_version})
