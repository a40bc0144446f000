# Every target of this build is instrumented: see ./run.
add_executable(fuzz_model model.cpp)
add_executable(fuzz_order order.cpp)
target_link_libraries(fuzz_model PRIVATE ampnn)
target_link_libraries(fuzz_order PRIVATE ampnn_blha)
foreach(target fuzz_model fuzz_order)
  target_link_options(${target} PRIVATE -fsanitize=fuzzer)
  add_dependencies(${target} ampnn_kernel_baseline)
endforeach()
# The core finds the shipped models beside the folder that it lies in.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/models ${PROJECT_BINARY_DIR}/models SYMBOLIC)
