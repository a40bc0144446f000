# The core library, the modules that it loads at run time, and its BLHA and Python adapters.

find_package(Eigen3 REQUIRED NO_MODULE)
find_package(nlohmann_json REQUIRED)

add_library(ampnn SHARED
  core/annihilation.cpp
  core/antennae.cpp
  core/envelope.cpp
  core/kinematics.cpp
  core/modules.cpp
  core/normalisation.cpp
  core/particles.cpp
  core/process.cpp
  core/provider.cpp
  core/scale_dependence.cpp
  core/text.cpp
  exact/collier.cpp
  exact/currents.cpp
  exact/diphoton.cpp
  exact/integrals.cpp
  exact/loops.cpp
  exact/numerator.cpp
  exact/provider.cpp
  exact/series.cpp
  external/provider.cpp
  external/worker.cpp
  reweighting/audit.cpp
  reweighting/ceilings.cpp
  reweighting/corrector.cpp
  reweighting/policy.cpp
  reweighting/record.cpp
  reweighting/virtual_corrector.cpp
  sampling/adaptive_channel.cpp
  sampling/annihilation_space.cpp
  sampling/collider_mapping.cpp
  sampling/cuts.cpp
  sampling/mixture.cpp
  sampling/phase_space.cpp
  surrogate/antenna.cpp
  surrogate/antenna_inputs.cpp
  surrogate/colour_orders.cpp
  surrogate/engine.cpp
  surrogate/features.cpp
  surrogate/model_file.cpp
  surrogate/onnx.cpp
  surrogate/packed_network.cpp
  surrogate/partition.cpp
  surrogate/surrogate.cpp)
add_library(ampnn::ampnn ALIAS ampnn)
target_include_directories(ampnn PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include;${CMAKE_CURRENT_SOURCE_DIR}>"
  $<INSTALL_INTERFACE:include>)
target_compile_features(ampnn PUBLIC cxx_std_20)
target_compile_definitions(ampnn PUBLIC AMPNN_VERSION="${PROJECT_VERSION}")
target_compile_options(ampnn PRIVATE -fno-semantic-interposition -fno-math-errno -fcx-limited-range)
target_link_libraries(ampnn PRIVATE Eigen3::Eigen nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

add_library(ampnn_portability STATIC core/portability.cpp)
target_compile_features(ampnn_portability PRIVATE cxx_std_20)
target_link_options(ampnn_portability INTERFACE "LINKER:--exclude-libs,libampnn_portability.a")
target_link_libraries(ampnn PUBLIC $<BUILD_INTERFACE:ampnn_portability>)

# Eigen fixes its instruction set at compile time, so each set gets a module with hidden symbols. It
# holds the networks, and its own build of what the fast methods compute around them.
function(add_kernel instruction_set)
  set(target ampnn_kernel_${instruction_set})
  add_library(${target} MODULE
    kernels/dense.cpp kernels/fks.cpp kernels/precise.cpp kernels/precise_virtual.cpp
    core/annihilation.cpp surrogate/colour_orders.cpp surrogate/features.cpp)
  # Left to fuse products as it likes, the compiler would round one point and a pack differently.
  target_compile_options(${target} PRIVATE -ffp-contract=off -fno-math-errno ${ARGN})
  target_link_libraries(${target} PRIVATE ampnn Eigen3::Eigen)
  target_link_options(${target} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
  set_target_properties(${target} PROPERTIES
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON UNITY_BUILD ON)
  install(TARGETS ${target} DESTINATION lib)
endfunction()
# The networks fuse every product, also in the short loops that GCC would except.
set_source_files_properties(kernels/dense.cpp PROPERTIES COMPILE_OPTIONS
  "-ffp-contract=fast;$<$<CXX_COMPILER_ID:GNU>:--param=avoid-fma-max-bits=0>")
add_kernel(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  add_kernel(avx2 -mavx2 -mfma)
  add_kernel(avx512 -mavx512f -mavx512dq -mfma -mprefer-vector-width=512)
endif()

find_library(ONNX_RUNTIME_LIBRARY onnxruntime)
find_path(ONNX_RUNTIME_HEADERS onnxruntime_cxx_api.h
          PATH_SUFFIXES onnxruntime onnxruntime/core/session)
if(ONNX_RUNTIME_LIBRARY AND ONNX_RUNTIME_HEADERS)
  add_library(ampnn_onnx MODULE kernels/onnx_runtime.cpp)
  target_include_directories(ampnn_onnx SYSTEM PRIVATE ${ONNX_RUNTIME_HEADERS})
  target_link_libraries(ampnn_onnx PRIVATE ampnn ${ONNX_RUNTIME_LIBRARY})
  set_target_properties(ampnn_onnx PROPERTIES CXX_VISIBILITY_PRESET hidden)
  install(TARGETS ampnn_onnx DESTINATION lib)
else()
  message(STATUS "ONNX Runtime was not found: Eigen is the only engine")
endif()

find_library(COLLIER_LIBRARY collier)
find_path(COLLIER_MODULES collier.mod)
if(COLLIER_LIBRARY AND COLLIER_MODULES AND CMAKE_Fortran_COMPILER)
  add_library(ampnn_collier MODULE exact/collier.f90)
  target_include_directories(ampnn_collier PRIVATE ${COLLIER_MODULES})
  target_link_libraries(ampnn_collier PRIVATE ${COLLIER_LIBRARY})
  install(TARGETS ampnn_collier DESTINATION lib)
else()
  message(STATUS "COLLIER or a Fortran compiler was not found: no exact amplitude")
endif()

add_library(ampnn_olp SHARED)
target_link_libraries(ampnn_olp PRIVATE ampnn_blha)
target_link_options(ampnn_olp PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(ampnn_olp PROPERTIES EXPORT_NAME olp)
target_include_directories(ampnn_olp INTERFACE $<INSTALL_INTERFACE:include>)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(ampnnConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS ampnn ampnn_olp EXPORT ampnnConfig DESTINATION lib)
install(DIRECTORY include/ DESTINATION include)
install(EXPORT ampnnConfig NAMESPACE ampnn:: DESTINATION lib/cmake/ampnn)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ampnnConfigVersion.cmake DESTINATION lib/cmake/ampnn)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(Threads REQUIRED)
pybind11_add_module(_core NO_EXTRAS
  python/evaluation.cpp python/features.cpp python/module.cpp python/reweighting.cpp
  python/sampling.cpp)
target_link_libraries(_core PRIVATE ampnn Eigen3::Eigen Threads::Threads)
set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN/lib;$ORIGIN/../../..")
install(TARGETS _core DESTINATION .)
