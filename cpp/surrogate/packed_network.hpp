#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "kernels/dense.hpp"
#include "surrogate/model_file.hpp"

namespace ampnn {

// Some of an ensemble's replicas, laid out for the kernel.
class PackedNetwork {
 public:
  PackedNetwork(const Ensemble& ensemble, std::size_t first_replica, std::size_t replicas);
  PackedNetwork(const PackedNetwork&) = delete;
  PackedNetwork& operator=(const PackedNetwork&) = delete;

  // The most replicas that the kernel can take at once.
  static std::size_t capacity(const Ensemble& ensemble);

  kernel::Network network() const { return {layers_.data(), layers_.size(), activation_}; }

 private:
  struct alignas(kernel::kPadding * sizeof(float)) Line {
    std::array<float, kernel::kPadding> values;
  };

  float* allocate(std::size_t size);

  kernel::Activation activation_;
  std::vector<std::vector<Line>> storage_;
  std::vector<kernel::Layer> layers_;
};

}  // namespace ampnn
