#include "surrogate/surrogate.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <map>
#include <ranges>
#include <utility>

#include "core/modules.hpp"
#include "core/text.hpp"
#include "kernels/dense.hpp"

namespace ampnn {
namespace {

std::map<std::string, std::filesystem::path> shipped_models() {
  std::map<std::string, std::filesystem::path> models;
  std::error_code no_folder;
  const auto folder = library_folder().parent_path() / "models";
  for (const auto& file : std::filesystem::directory_iterator(folder, no_folder)) {
    models[file.path().stem()] = file;
  }
  return models;
}

// A shipped name means the shipped model, whatever the working directory holds.
std::filesystem::path locate(const std::string& name_or_path) {
  const auto shipped = shipped_models();
  if (shipped.contains(name_or_path)) return shipped.at(name_or_path);
  std::error_code unreadable;
  if (name_or_path.find_first_of("/.") != std::string::npos ||
      std::filesystem::exists(name_or_path, unreadable)) {
    return name_or_path;
  }
  throw Error(std::format("there is no model '{}'; the shipped models are {}", name_or_path,
                          join(shipped | std::views::keys)));
}

}  // namespace

bool is_shipped(const std::string& name) { return shipped_models().contains(name); }

std::shared_ptr<Surrogate> Surrogate::load(const std::string& name_or_path,
                                           const std::optional<Process>& process) {
  Model model = read_model(locate(name_or_path));
  const Process served = process.value_or(model.process);
  if (!served.is_equivalent(model.process)) {
    throw Error(std::format("the model '{}' was trained for {}, not for {}", name_or_path,
                            model.process.str(), served.str()));
  }
  auto engine = eigen_engine(model.layers);
  return std::make_shared<Surrogate>(name_or_path, served, std::move(model), std::move(engine));
}

Surrogate::Surrogate(const std::string& name, const Process& process, Model model,
                     std::unique_ptr<Engine> engine)
    : Provider(process, {.name = name,
                         .identity = model.checksum,
                         .light_flavours = model.light_flavours,
                         .engine = engine->name()}),
      model_(std::move(model)),
      engine_(std::move(engine)),
      features_(process),
      envelope_(process) {}

void Surrogate::compute(std::span<const Point> points, std::span<Result> results) const {
  constexpr std::size_t kChunk = 24;
  std::array<float, kChunk * Features::kMaxSize> inputs;
  std::array<float, kChunk * kernel::kMaxReplicas> outputs;
  const std::size_t replicas = model_.layers.back().copies;
  for (std::size_t first = 0; first < points.size(); first += kChunk) {
    const std::size_t count = std::min(kChunk, points.size() - first);
    for (std::size_t i = 0; i < count; ++i) {
      results[first + i] = {
          .in_domain = prepare(points[first + i].momenta, &inputs[i * features_.inputs()])};
    }
    engine_->forward(inputs.data(), count, outputs.data());
    for (std::size_t i = 0; i < count; ++i) {
      combine(points[first + i].momenta, {&outputs[i * replicas], replicas}, results[first + i]);
    }
  }
}

// Whitening stays in double precision: it takes differences of strongly correlated features.
bool Surrogate::prepare(Momenta momenta, float* inputs) const {
  std::array<double, Features::kMaxSize> features;
  features_.compute(momenta, features.data());
  bool inside = true;
  for (std::size_t i = 0; i < model_.domain_lower.size(); ++i) {
    inside &= features[i] >= model_.domain_lower[i] && features[i] <= model_.domain_upper[i];
  }
  using Vector = Eigen::Matrix<double, Eigen::Dynamic, 1, 0, Features::kMaxSize>;
  const auto n = static_cast<Eigen::Index>(features_.inputs());
  const Vector centred = Vector::Map(features.data(), n) - Vector::Map(model_.input_mean.data(), n);
  Vector whitened(n);
  whitened.noalias() = Eigen::MatrixXd::Map(model_.input_whitening.data(), n, n) * centred;
  Eigen::VectorXf::Map(inputs, n) = whitened.cast<float>();
  return inside;
}

void Surrogate::combine(Momenta momenta, std::span<const float> replicas, Result& result) const {
  const auto count = static_cast<double>(replicas.size());
  double mean = 0;
  for (const float output : replicas) mean += output;
  mean /= count;
  double variance = 0;
  for (const float output : replicas) variance += (output - mean) * (output - mean);
  const double spread = model_.error_spread * model_.output_scale;
  result.value = envelope_(momenta) * std::exp(model_.output_mean + model_.output_scale * mean);
  result.error = result.value * std::sqrt(spread * spread * variance / count +
                                          model_.error_floor * model_.error_floor);
}

std::shared_ptr<Provider> load_surrogate(const std::string& name_or_path,
                                         const std::optional<Process>& process) {
  return Surrogate::load(name_or_path, process);
}

std::string shipped_model(const Process& process) {
  if (process.alpha_power() != 2 || process.legs() > 6) {
    throw Error(std::format("ampnn ships no model for {}", process.str()));
  }
  return std::format("diphoton-{}j", process.legs() - 4);
}

}  // namespace ampnn
