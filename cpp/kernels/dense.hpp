#pragma once

#include <cstddef>
#include <cstdint>

// The interface of the network kernel, which is built once for each instruction set.
namespace ampnn::kernel {

constexpr std::size_t kMaxLayers = 16;
constexpr std::size_t kMaxWidth = 512;  // also of the inputs
constexpr std::size_t kMaxReplicas = 64;
// The units of one layer in all of a network's replicas together.
constexpr std::size_t kMaxUnits = 2 * kMaxWidth;
// The widest vector. Weights and biases must be readable this far past their ends.
constexpr std::size_t kPadding = 16;

constexpr std::size_t padded(std::size_t size) {
  return (size + kPadding - 1) / kPadding * kPadding;
}

// What follows each hidden layer. A gated layer has two halves, a and b, and passes on SiLU(a) b
// followed by the network's own inputs.
enum class Activation : std::uint8_t { kSilu, kTanh, kRelu, kGated };

// Each group is a matrix. It takes `units` of the layer before, and then `skips` of the network's
// inputs, which is all of them or none. Replicas that read the same units lie side by side in one
// group, and otherwise each has its own.
struct Layer {
  // [group][row][output], with no padding: a single point is as slow as its weights are large. In
  // the last layer they are [group][output][row], with the units and the skips each padded.
  const float* weights;
  const float* biases;  // [group][output]
  std::size_t groups, units, skips, outputs;
  std::size_t width;  // the units that each replica passes on
};

struct Network {
  const Layer* layers;
  std::size_t depth;
  Activation activation;
};

// inputs[point][input] -> outputs[point * stride + replica * heads + head]. Allocates nothing. A
// point's result does not depend on which other points are evaluated with it.
using Forward = void(const Network& network, const float* inputs, std::size_t points,
                     float* outputs, std::size_t stride);

}  // namespace ampnn::kernel
