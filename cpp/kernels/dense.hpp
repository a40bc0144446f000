#pragma once

#include <cstddef>
#include <cstdint>

// The interface of the network kernel, which is built once for each instruction set as a module of
// its own. It holds plain data only, so that no code is shared between those builds.
namespace ampnn::kernel {

constexpr std::size_t kMaxLayers = 16;
constexpr std::size_t kMaxWidth = 512;
constexpr std::size_t kMaxReplicas = 64;
// Rows of a hidden layer are padded with zeros to a multiple of the widest vector.
constexpr std::size_t kPadding = 16;

// What follows each hidden layer. A gated layer has two halves, a and b, and passes on SiLU(a) b
// followed by the network's own inputs.
enum class Activation : std::uint8_t { kSilu, kTanh, kRelu, kGated };

// The last layer has no padding but of its inputs, and its weights are [copy][output][input].
struct Layer {
  const float* weights;  // [copy][input][output], aligned to 64 bytes
  const float* biases;   // [copy][output]
  std::size_t inputs, outputs;
  bool shared;  // one copy for all replicas; such layers come first
};

struct Network {
  const Layer* layers;
  std::size_t depth, replicas;
  Activation activation;
};

// inputs[point][input] -> outputs[point][replica][output]. Allocates nothing. A point's result does
// not depend on which other points are evaluated with it.
using Forward = void(const Network& network, const float* inputs, std::size_t points,
                     float* outputs);

}  // namespace ampnn::kernel
