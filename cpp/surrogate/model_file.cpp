#include "surrogate/model_file.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <format>
#include <map>
#include <nlohmann/json.hpp>
#include <string_view>
#include <utility>

#include "ampnn/error.hpp"
#include "core/text.hpp"

namespace ampnn {
namespace {

using Json = nlohmann::json;

constexpr std::uintmax_t kMaxFileBytes = 256U << 20U;
constexpr std::size_t kMaxHeaderBytes = 1U << 20U;
constexpr int kMaxNesting = 32;

void require(bool condition, const std::string& cause) {
  if (!condition) throw Error(cause);
}

Json parse_json(std::string_view text) {
  return Json::parse(text, [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > kMaxNesting) throw Error("its header is nested too deeply");
    return true;
  });
}

// The checksum covers the whole file, with its own digits written as zeros.
void verify_checksum(std::string bytes, const std::string& stated) {
  const auto position = bytes.find(stated);
  if (position != std::string::npos) bytes.replace(position, stated.size(), stated.size(), '0');
  require(checksum(bytes) == stated, "it is truncated or corrupt (the checksum does not match)");
}

kernel::Activation parse_activation(const Json& name) {
  using enum kernel::Activation;
  const std::map<std::string, kernel::Activation> known = {
      {"silu", kSilu}, {"tanh", kTanh}, {"relu", kRelu}, {"gated", kGated}};
  require(known.contains(name), std::format("its activation {} is unknown", name.dump()));
  return known.at(name);
}

// The library would round a fraction, and wrap a large number.
int small_number(const Json& number) {
  require(number.is_number_unsigned() && number <= 1000, "its header is corrupt or incomplete");
  return number;
}

ModelHeader parse_header(const Json& metadata, const std::string& bytes) {
  const int version = small_number(metadata.at("format_version"));
  require(version >= 1 && version <= kModelFormatVersion,
          std::format("it has format version {}, and this ampnn reads versions 1 to {}", version,
                      kModelFormatVersion));
  verify_checksum(bytes, metadata.at("checksum"));
  const Process process(metadata.at("process").get<std::string>());
  require(metadata.at("kind") == (process.is_loop_induced() ? "loop-induced" : "virtual"),
          std::format("its kind {} is unknown for its process", metadata.at("kind").dump()));
  const int flavours = small_number(metadata.at("light_flavours"));
  require(flavours >= 1 && flavours <= 6, "it must have 1 to 6 light flavours");
  return {.version = version,
          .method = metadata.at("method"),
          .process = process,
          .checksum = metadata.at("checksum"),
          .light_flavours = flavours,
          .activation = parse_activation(version == 1 ? "silu" : metadata.at("activation"))};
}

}  // namespace

// The safetensors layout: the size of the header in eight bytes, the JSON header, then the data.
class ModelFile::Tensors {
 public:
  explicit Tensors(std::string_view bytes) {
    std::uint64_t size = 0;
    require(bytes.size() > sizeof size && bytes[sizeof size] == '{', "it is not an ampnn model");
    std::memcpy(&size, bytes.data(), sizeof size);
    bytes.remove_prefix(sizeof size);
    require(size <= std::min(bytes.size(), kMaxHeaderBytes), "it is truncated or corrupt");
    header_ = parse_json(bytes.substr(0, size));
    data_ = bytes.substr(size);
    require(header_.contains("/__metadata__/ampnn"_json_pointer), "it is not an ampnn model");
  }

  std::string metadata() const { return header_.at("__metadata__").at("ampnn"); }
  bool contains(const std::string& name) const { return header_.contains(name); }
  Shape shape(const std::string& name) const { return sizes(name, "shape"); }

  std::map<std::string, Shape> shapes() const {
    std::map<std::string, Shape> all;
    for (const auto& entry : header_.items()) {
      if (entry.key() != "__metadata__") all[entry.key()] = shape(entry.key());
    }
    return all;
  }

  template <typename Real>
  std::vector<Real> read(const std::string& name, const Shape& expected) const {
    const Json& entry = header_.at(name);
    const Shape offsets = sizes(name, "data_offsets");
    require(offsets.size() == 2, std::format("the tensor '{}' has no place in the file", name));
    const std::size_t begin = offsets[0];
    const std::size_t end = offsets[1];
    std::size_t count = 1;
    for (const std::size_t extent : expected) {
      require(extent <= data_.size() && (count *= extent) <= data_.size(),
              std::format("the tensor '{}' is larger than the file", name));
    }
    require(entry.at("dtype") == std::format("F{}", 8 * sizeof(Real)) && shape(name) == expected &&
                begin <= end && end <= data_.size() && end - begin == count * sizeof(Real),
            std::format("the tensor '{}' has the wrong type or shape", name));
    std::vector<Real> values(count);
    std::ranges::copy(data_.substr(begin, end - begin), reinterpret_cast<char*>(values.data()));
    require(std::ranges::all_of(values, [](Real value) { return std::isfinite(value); }),
            std::format("the tensor '{}' holds NaN or infinity", name));
    return values;
  }

 private:
  Shape sizes(const std::string& name, const char* key) const {
    const Json& list = header_.at(name).at(key);
    require(std::ranges::all_of(list, &Json::is_number_unsigned),
            std::format("the tensor '{}' has the wrong type or shape", name));
    return list;
  }

  Json header_;
  std::string_view data_;
};

void ModelFile::fail(const std::string& cause) const {
  throw Error(std::format("cannot load the model file '{}': {}", path_.string(), cause));
}

template <typename Read>
auto ModelFile::guarded(const Read& read) const {
  try {
    return read();
  } catch (const Error& error) {
    fail(error.what());
  } catch (const Json::exception&) {
    fail("its header is corrupt or incomplete");
  }
}

ModelFile::ModelFile(std::filesystem::path path)
    : path_(std::move(path)),
      bytes_(read_file(path_, "model file", kMaxFileBytes)),
      tensors_(guarded([&] { return std::make_unique<const Tensors>(bytes_); })),
      header_(guarded([&] { return parse_header(parse_json(metadata()), bytes_); })) {}

ModelFile::~ModelFile() = default;

std::string ModelFile::metadata() const { return tensors_->metadata(); }

std::map<std::string, ModelFile::Shape> ModelFile::shapes() const {
  return guarded([&] { return tensors_->shapes(); });
}

std::vector<double> ModelFile::tensor(const std::string& name, const Shape& shape) const {
  return guarded([&] { return tensors_->read<double>(name, shape); });
}

Ensemble ModelFile::ensemble(const std::string& prefix, std::size_t inputs,
                             std::optional<std::size_t> heads) const {
  return guarded([&] {
    const bool is_gated = header_.activation == kernel::Activation::kGated;
    const std::size_t halves = is_gated ? 2 : 1;
    const auto name = [&](std::size_t index, const char* part) {
      return std::format("{}layer.{}.{}", prefix, index, part);
    };
    std::vector<DenseLayer> layers;
    for (std::size_t i = 0, width = inputs; tensors_->contains(name(i, "weight")); ++i) {
      const Shape shape = tensors_->shape(name(i, "weight"));
      const bool is_last = !tensors_->contains(name(i + 1, "weight"));
      require(shape.size() == 3 && (is_last || shape[2] % halves == 0),
              std::format("layer {} has the wrong shape", i));
      const std::size_t copies = shape[0];
      const std::size_t outputs = shape[2];
      require(i < kernel::kMaxLayers && copies >= 1 && copies <= kernel::kMaxReplicas &&
                  outputs >= 1 && outputs <= halves * kernel::kMaxWidth &&
                  inputs <= kernel::kMaxWidth,
              std::format("the limits are {} layers, {} replicas and {} units a layer",
                          kernel::kMaxLayers, kernel::kMaxReplicas, kernel::kMaxWidth));
      require(i == 0 || layers.back().copies == 1 || copies == layers.back().copies,
              "its layers differ in the number of replicas");
      layers.push_back({copies, width, outputs,
                        tensors_->read<float>(name(i, "weight"), {copies, width, outputs}),
                        tensors_->read<float>(name(i, "bias"), {copies, outputs})});
      width = outputs / halves + (is_gated ? inputs : 0);
    }
    require(layers.size() > 1 && (!heads || layers.back().outputs == *heads),
            "it needs a hidden layer, and as many outputs as its method has");
    return Ensemble{std::move(layers), header_.activation};
  });
}

}  // namespace ampnn
