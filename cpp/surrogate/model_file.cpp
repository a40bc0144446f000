#include "surrogate/model_file.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <format>
#include <nlohmann/json.hpp>
#include <string_view>

#include "ampnn/error.hpp"
#include "core/text.hpp"
#include "kernels/dense.hpp"
#include "surrogate/features.hpp"

namespace ampnn {
namespace {

using Json = nlohmann::json;
using Shape = std::vector<std::size_t>;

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

// The safetensors layout: the size of the header in eight bytes, the JSON header, then the data.
class Tensors {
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
  Shape shape(const std::string& name) const { return header_.at(name).at("shape"); }

  template <typename Real>
  std::vector<Real> read(const std::string& name, const Shape& expected) const {
    const Json& entry = header_.at(name);
    const auto [begin, end] = entry.at("data_offsets").get<std::array<std::size_t, 2>>();
    std::size_t count = 1;
    for (const std::size_t extent : expected) count *= extent;
    require(entry.at("dtype") == std::format("F{}", 8 * sizeof(Real)) && shape(name) == expected &&
                begin <= end && end <= data_.size() && end - begin == count * sizeof(Real),
            std::format("the tensor '{}' has the wrong type or shape", name));
    std::vector<Real> values(count);
    std::memcpy(values.data(), data_.data() + begin, end - begin);
    require(std::ranges::all_of(values, [](Real value) { return std::isfinite(value); }),
            std::format("the tensor '{}' holds NaN or infinity", name));
    return values;
  }

 private:
  Json header_;
  std::string_view data_;
};

// The checksum covers the whole file, with its own digits written as zeros.
void verify_checksum(std::string bytes, const std::string& stated) {
  const auto position = bytes.find(stated);
  if (position != std::string::npos) bytes.replace(position, stated.size(), stated.size(), '0');
  require(checksum(bytes) == stated, "it is truncated or corrupt (the checksum does not match)");
}

std::vector<DenseLayer> read_layers(const Tensors& tensors, std::size_t inputs) {
  std::vector<DenseLayer> layers;
  std::size_t replicas = 1;
  for (std::size_t i = 0; tensors.contains(std::format("layer.{}.weight", i)); ++i) {
    const std::string name = std::format("layer.{}.", i);
    const Shape shape = tensors.shape(name + "weight");
    require(shape.size() == 3, std::format("layer {} has the wrong shape", i));
    const std::size_t copies = shape[0];
    const std::size_t outputs = shape[2];
    require(i < kernel::kMaxLayers && copies >= 1 && copies <= kernel::kMaxReplicas &&
                outputs >= 1 && outputs <= kernel::kMaxWidth,
            std::format("the limits are {} layers, {} replicas and {} units a layer",
                        kernel::kMaxLayers, kernel::kMaxReplicas, kernel::kMaxWidth));
    require(replicas == 1 || copies == replicas, "its layers differ in the number of replicas");
    layers.push_back({copies, inputs, outputs,
                      tensors.read<float>(name + "weight", {copies, inputs, outputs}),
                      tensors.read<float>(name + "bias", {copies, outputs})});
    replicas = copies;
    inputs = outputs;
  }
  require(layers.size() > 1 && inputs == 1, "it needs a hidden layer and a single output");
  return layers;
}

Model parse_model(const std::string& bytes) {
  const Tensors tensors(bytes);
  const Json metadata = parse_json(tensors.metadata());
  const int version = metadata.at("format_version");
  require(version == kModelFormatVersion,
          std::format("it has format version {}, and this ampnn reads version {}", version,
                      kModelFormatVersion));
  verify_checksum(bytes, metadata.at("checksum"));
  require(metadata.at("method") == "precise",
          std::format("its method {} is unknown", metadata.at("method").dump()));
  require(metadata.at("kind") == "loop-induced",
          std::format("its kind {} is unknown", metadata.at("kind").dump()));

  const int flavours = metadata.at("light_flavours");
  require(flavours >= 1 && flavours <= 6, "it must have 1 to 6 light flavours");

  const Process process(metadata.at("process").get<std::string>());
  const Features features(process);
  const std::size_t inputs = features.inputs();
  return {.process = process,
          .metadata = tensors.metadata(),
          .checksum = metadata.at("checksum"),
          .light_flavours = flavours,
          .input_mean = tensors.read<double>("input.mean", {inputs}),
          .input_whitening = tensors.read<double>("input.whitening", {inputs, inputs}),
          .layers = read_layers(tensors, inputs),
          .output_mean = tensors.read<double>("output.mean", {1})[0],
          .output_scale = tensors.read<double>("output.scale", {1})[0],
          .error_spread = tensors.read<double>("error.spread", {1})[0],
          .error_floor = tensors.read<double>("error.floor", {1})[0],
          .domain_lower = tensors.read<double>("domain.lower", {features.size()}),
          .domain_upper = tensors.read<double>("domain.upper", {features.size()})};
}

}  // namespace

Model read_model(const std::filesystem::path& path) {
  const std::string bytes = read_file(path, "model file", kMaxFileBytes);
  const auto fail = [&](const std::string& cause) {
    return Error(std::format("cannot load the model file '{}': {}", path.string(), cause));
  };
  try {
    return parse_model(bytes);
  } catch (const Error& error) {
    throw fail(error.what());
  } catch (const Json::exception&) {
    throw fail("its header is corrupt or incomplete");
  }
}

}  // namespace ampnn
