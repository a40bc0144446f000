#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ampnn/process.hpp"
#include "kernels/dense.hpp"

namespace ampnn {

constexpr int kModelFormatVersion = 2;

// One dense layer of every replica, or a single one that all replicas share.
struct DenseLayer {
  std::size_t copies, inputs, outputs;
  std::vector<float> weights;  // [copy][input][output]
  std::vector<float> biases;   // [copy][output]
};

// Networks of one shape.
struct Ensemble {
  std::vector<DenseLayer> layers;
  kernel::Activation activation;

  std::size_t replicas() const { return layers.back().copies; }
  std::size_t heads() const { return layers.back().outputs; }  // the outputs of each
};

struct ModelHeader {
  int version;
  std::string method;
  Process process;
  std::string checksum;
  int light_flavours;
  kernel::Activation activation;
};

// A model file whose checksum holds. docs/formats.md describes its contents. Each method reads its
// own tensors, and a fault in any of them throws an Error that names the file.
class ModelFile {
 public:
  using Shape = std::vector<std::size_t>;

  explicit ModelFile(std::filesystem::path path);
  ModelFile(const ModelFile&) = delete;
  ModelFile& operator=(const ModelFile&) = delete;
  ~ModelFile();

  const ModelHeader& header() const { return header_; }
  std::string metadata() const;  // JSON

  std::map<std::string, Shape> shapes() const;  // of all tensors
  std::vector<double> tensor(const std::string& name, const Shape& shape) const;
  double number(const std::string& name) const { return tensor(name, {1})[0]; }
  // From the tensors `prefix`layer.K.weight and `prefix`layer.K.bias.
  Ensemble ensemble(const std::string& prefix, std::size_t inputs,
                    std::optional<std::size_t> heads) const;

  [[noreturn]] void fail(const std::string& cause) const;

 private:
  class Tensors;

  template <typename Read>
  auto guarded(const Read& read) const;

  std::filesystem::path path_;
  std::string bytes_;
  std::unique_ptr<const Tensors> tensors_;
  ModelHeader header_;
};

}  // namespace ampnn
