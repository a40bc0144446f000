# The BLHA library exports these objects. The Sherpa plugin holds a private copy of them.
add_library(ampnn_blha OBJECT EXCLUDE_FROM_ALL
  constants.cpp contract.cpp olp.cpp settings.cpp subprocess.cpp)
target_include_directories(ampnn_blha PUBLIC ${PROJECT_SOURCE_DIR}/cpp)
target_link_libraries(ampnn_blha PUBLIC ampnn::ampnn)
