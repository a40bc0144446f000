#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "ampnn/process.hpp"

namespace ampnn {

constexpr int kModelFormatVersion = 1;

// One dense layer of every replica, or a single one that all replicas share.
struct DenseLayer {
  std::size_t copies, inputs, outputs;
  std::vector<float> weights;  // [copy][input][output]
  std::vector<float> biases;   // [copy][output]
};

// The checked contents of a model file. docs/formats.md describes each field.
struct Model {
  Process process;
  std::string metadata;  // JSON
  std::string checksum;
  int light_flavours;
  std::vector<double> input_mean;
  std::vector<double> input_whitening;  // [feature][network input]
  std::vector<DenseLayer> layers;
  double output_mean, output_scale;
  double error_spread, error_floor;
  std::vector<double> domain_lower, domain_upper;
};

Model read_model(const std::filesystem::path& path);

}  // namespace ampnn
