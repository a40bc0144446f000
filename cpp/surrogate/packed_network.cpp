#include "surrogate/packed_network.hpp"

#include <algorithm>

namespace ampnn {
namespace {

std::size_t width_of(const Ensemble& ensemble, const DenseLayer& layer) {
  return layer.outputs / (ensemble.activation == kernel::Activation::kGated ? 2 : 1);
}

}  // namespace

std::size_t PackedNetwork::capacity(const Ensemble& ensemble) {
  std::size_t widest = 1;
  for (auto layer = ensemble.layers.begin(); layer + 1 != ensemble.layers.end(); ++layer) {
    if (layer->copies > 1) widest = std::max(widest, width_of(ensemble, *layer));
  }
  return kernel::kMaxUnits / widest;
}

PackedNetwork::PackedNetwork(const Ensemble& ensemble, std::size_t first_replica,
                             std::size_t replicas)
    : activation_(ensemble.activation) {
  std::size_t units = 0;
  std::size_t groups = 1;
  for (const DenseLayer& layer : ensemble.layers) {
    const bool is_last = &layer == &ensemble.layers.back();
    const std::size_t copies = layer.copies == 1 ? 1 : replicas;
    const std::size_t first = layer.copies == 1 ? 0 : first_replica;
    const std::size_t skips = layer.inputs - units;
    const std::size_t outputs = layer.outputs * copies / groups;
    const std::size_t rows = is_last ? kernel::padded(units) + kernel::padded(skips) : layer.inputs;
    const auto place = [&](std::size_t copy, std::size_t row, std::size_t column) {
      const std::size_t output = copy * layer.outputs + column;
      if (is_last) return output * rows + (row < units ? row : row - units + kernel::padded(units));
      return (output / outputs * rows + row) * outputs + output % outputs;
    };
    float* weights = allocate(groups * rows * outputs);
    const float* weight = &layer.weights[first * layer.inputs * layer.outputs];
    for (std::size_t copy = 0; copy < copies; ++copy) {
      for (std::size_t row = 0; row < layer.inputs; ++row) {
        for (std::size_t k = 0; k < layer.outputs; ++k) weights[place(copy, row, k)] = *weight++;
      }
    }
    float* biases = allocate(groups * outputs);
    std::copy_n(&layer.biases[first * layer.outputs], groups * outputs, biases);
    layers_.push_back({weights, biases, groups, units, skips, outputs, width_of(ensemble, layer)});
    units = layers_.back().width;
    groups = copies;
  }
}

// Aligned zeros, with a line to spare.
float* PackedNetwork::allocate(std::size_t size) {
  auto& lines = storage_.emplace_back(kernel::padded(size) / kernel::kPadding + 1);
  return reinterpret_cast<float*>(lines.data());
}

}  // namespace ampnn
