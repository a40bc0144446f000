#pragma once

#include <cstddef>
#include <string>

#include "surrogate/engine.hpp"

// The interface of the module that links ONNX Runtime, which is loaded only when it is asked for.
namespace ampnn::kernel {

struct OnnxGraph {
  std::string bytes;  // with the input `inputs` and the output `outputs`
  std::size_t inputs, replicas, heads;
};

// The caller owns the engine. Throws std::exception.
using OpenOnnx = Engine*(const OnnxGraph& graph, bool on_gpu);

}  // namespace ampnn::kernel
