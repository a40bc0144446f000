#pragma once

#include <map>
#include <string>

#include "surrogate/model_file.hpp"

namespace ampnn {

// An ONNX model with the input `inputs`, of shape (points, inputs), and an output of shape
// (points, replicas, outputs) for each named ensemble. They must all have the same inputs.
std::string onnx_model(const std::map<std::string, Ensemble>& ensembles,
                       const std::map<std::string, std::string>& metadata = {});

// All the networks of a model. Its metadata and its other tensors are in the metadata, as JSON.
std::string onnx_model(const ModelFile& file);

}  // namespace ampnn
