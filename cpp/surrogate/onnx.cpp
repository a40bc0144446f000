// An ONNX file is a protocol buffer. The field numbers here are those of onnx.proto.

#include "surrogate/onnx.hpp"

#include <cstdint>
#include <format>
#include <nlohmann/json.hpp>
#include <span>
#include <string_view>
#include <vector>

namespace ampnn {
namespace {

constexpr int kIrVersion = 8;
constexpr int kOperatorSet = 17;
constexpr int kFloat = 1;
constexpr int kIntAttribute = 2;
constexpr int kIntsAttribute = 7;
constexpr const char* kInput = "inputs";

std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7U) bytes += static_cast<char>(value | 0x80U);
  return bytes + static_cast<char>(value);
}

std::string field(unsigned number, std::uint64_t value) {
  return varint(number << 3U) + varint(value);
}

std::string field(unsigned number, std::string_view bytes) {
  return varint(number << 3U | 2U) + varint(bytes.size()) + std::string(bytes);
}

// A ValueInfoProto whose first axis is that of the points.
std::string value_info(const std::string& name, const std::vector<std::size_t>& other_axes) {
  std::string shape = field(1, field(2, "points"));
  for (const std::size_t extent : other_axes) shape += field(1, field(1, extent));
  return field(1, name) + field(2, field(1, field(1, kFloat) + field(2, shape)));
}

// Values between layers have the shape (copies, points, units).
class Graph {
 public:
  void add(const std::string& name, const Ensemble& ensemble) {
    const std::size_t inputs = ensemble.layers.front().inputs;
    const bool is_gated = ensemble.activation == kernel::Activation::kGated;
    std::string x = kInput;
    for (const DenseLayer& layer : ensemble.layers) {
      const bool sees_inputs = is_gated && x != kInput;
      const std::size_t own = layer.inputs - (sees_inputs ? inputs : 0);
      x = node("MatMul", {x, weights(layer, 0, own)});
      if (sees_inputs) x = node("Add", {x, node("MatMul", {kInput, weights(layer, own, inputs)})});
      x = node("Add", {x, constant({layer.copies, 1, layer.outputs}, layer.biases)});
      if (&layer != &ensemble.layers.back()) x = activate(ensemble.activation, x);
    }
    const std::string order = field(8, 1) + field(8, std::uint64_t{0}) + field(8, 2);
    write("Transpose", {x}, {name}, field(1, "perm") + order + field(20, kIntsAttribute));
    bytes_ += field(12, value_info(name, {ensemble.replicas(), ensemble.heads()}));
  }

  std::string finish(std::size_t inputs) const {
    return bytes_ + field(2, "ampnn") + field(11, value_info(kInput, {inputs}));
  }

 private:
  using Names = std::vector<std::string>;

  std::string new_name() { return std::format("t{}", count_++); }

  void write(const char* operation, const Names& inputs, const Names& outputs,
             const std::string& attribute = "") {
    std::string node;
    for (const std::string& name : inputs) node += field(1, name);
    for (const std::string& name : outputs) node += field(2, name);
    bytes_ += field(1, node + field(4, operation) + (attribute.empty() ? "" : field(5, attribute)));
  }

  std::string node(const char* operation, const Names& inputs) {
    std::string name = new_name();
    write(operation, inputs, {name});
    return name;
  }

  std::string constant(const std::vector<std::size_t>& shape, std::span<const float> values) {
    std::string name = new_name();
    std::string tensor;
    for (const std::size_t extent : shape) tensor += field(1, extent);
    const std::string_view data(reinterpret_cast<const char*>(values.data()), values.size_bytes());
    bytes_ += field(5, tensor + field(2, kFloat) + field(8, name) + field(9, data));
    return name;
  }

  std::string weights(const DenseLayer& layer, std::size_t first_row, std::size_t rows) {
    std::vector<float> values;
    for (std::size_t copy = 0; copy < layer.copies; ++copy) {
      const float* first = &layer.weights[(copy * layer.inputs + first_row) * layer.outputs];
      values.insert(values.end(), first, first + rows * layer.outputs);
    }
    return constant({layer.copies, rows, layer.outputs}, values);
  }

  std::string activate(kernel::Activation activation, const std::string& x) {
    using enum kernel::Activation;
    if (activation == kTanh) return node("Tanh", {x});
    if (activation == kRelu) return node("Relu", {x});
    if (activation == kSilu) return node("Mul", {x, node("Sigmoid", {x})});
    const Names halves = {new_name(), new_name()};
    write("Split", {x}, halves, field(1, "axis") + field(3, 2) + field(20, kIntAttribute));
    return node("Mul", {activate(kSilu, halves[0]), halves[1]});
  }

  std::string bytes_;
  int count_ = 0;
};

}  // namespace

std::string onnx_model(const std::map<std::string, Ensemble>& ensembles,
                       const std::map<std::string, std::string>& metadata) {
  Graph graph;
  for (const auto& [name, ensemble] : ensembles) graph.add(name, ensemble);
  std::string model = field(1, kIrVersion) + field(2, "ampnn") + field(3, AMPNN_VERSION) +
                      field(7, graph.finish(ensembles.begin()->second.layers.front().inputs)) +
                      field(8, field(2, kOperatorSet));
  for (const auto& [key, value] : metadata) model += field(14, field(1, key) + field(2, value));
  return model;
}

std::string onnx_model(const ModelFile& file) {
  constexpr std::string_view kFirstLayer = "layer.0.weight";
  std::map<std::string, Ensemble> ensembles;
  nlohmann::json others;
  for (const auto& [name, shape] : file.shapes()) {
    if (name.ends_with(kFirstLayer)) {
      if (shape.size() != 3) file.fail(std::format("the tensor '{}' has the wrong shape", name));
      const std::string prefix = name.substr(0, name.size() - kFirstLayer.size());
      ensembles.emplace(prefix + "outputs", file.ensemble(prefix, shape[1], std::nullopt));
    } else if (name.find("layer.") == std::string::npos) {
      others[name] = {{"shape", shape}, {"values", file.tensor(name, shape)}};
    }
  }
  return onnx_model(ensembles, {{"ampnn", file.metadata()}, {"ampnn.tensors", others.dump()}});
}

}  // namespace ampnn
