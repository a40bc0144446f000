// The `fks` method of arXiv:2106.09474: networks from lab-frame momenta to |M|^2. Network 0 serves
// the points that are not divergent, and the sum of the others, one for each pair, serves the rest.
// The `naive` method is the same with no divergent region.

#include <algorithm>
#include <array>
#include <cmath>
#include <format>

#include "surrogate/features.hpp"
#include "surrogate/method.hpp"
#include "surrogate/partition.hpp"

namespace ampnn {
namespace {

class Fks final : public Method {
 public:
  Fks(const ModelFile& file, const Process& process, EngineKind engine)
      : features_(file.header().process),
        legs_(process.legs()),
        y_p_(file.header().method == "fks" ? file.number("partition.y_p") : 0),
        input_shift_(file.tensor("input.shift", {4})),
        input_scale_(file.tensor("input.scale", {4})),
        domain_(file, "domain", features_.size()),
        lab_domain_(file, "lab_domain", lab_feature_count(legs_)) {
    const std::size_t networks = 1 + (y_p_ > 0 ? fks_pair_count(legs_) : 0);
    for (std::size_t k = 0; k < networks; ++k) {
      engines_.push_back(
          make_engine(file.ensemble(std::format("network.{}.", k), 4 * legs_, 1), engine));
      if (engines_[k]->replicas() != engines_[0]->replicas()) {
        file.fail("its networks differ in the number of replicas");
      }
    }
    output_shift_ = file.tensor("output.shift", {networks, engines_[0]->replicas()});
    output_scale_ = file.tensor("output.scale", {networks, engines_[0]->replicas()});
    if (process.codes()[0] != file.header().process.codes()[0]) {
      file.fail("its networks need the incoming legs in the order of their training");
    }
    const auto trained = file.header().process.sorted_outgoing();
    const auto served = process.sorted_outgoing();
    for (std::size_t i = 0; i < trained.size(); ++i) caller_leg_[trained[i]] = served[i];
  }

  const Engine& engine() const override { return *engines_[0]; }

  void compute(std::span<const Point> points, std::span<Result> results,
               double* deviations) const override {
    // The points that are not divergent, and those that are.
    std::array regions = {Batch(points.size(), legs_), Batch(points.size(), legs_)};
    for (std::size_t i = 0; i < points.size(); ++i) {
      std::array<Momentum, kMaxLegs> ordered;
      for (std::size_t leg = 0; leg < legs_; ++leg) {
        ordered[leg] = points[i].momenta[caller_leg_[leg]];
      }
      const Momenta momenta(ordered.data(), legs_);
      results[i] = {.in_domain = is_in_domain(momenta)};
      append(momenta, i, regions[smallest_y(momenta) < y_p_ ? 1 : 0]);
    }
    const std::size_t replicas = engine().replicas();
    std::fill_n(deviations, points.size() * replicas, 0.0);
    for (std::size_t k = 0; k < engines_.size(); ++k) {
      add_network(k, regions[k == 0 ? 0 : 1], deviations);
    }
    for (std::size_t i = 0; i < points.size(); ++i) {
      const std::span values(deviations + i * replicas, replicas);
      results[i].value = centre(values);
      const double shrinkage = 1 / std::sqrt(static_cast<double>(replicas));
      results[i].error = root_mean_square(values) * shrinkage;
      const double scale = results[i].value == 0 ? 0 : shrinkage / results[i].value;
      for (double& deviation : values) deviation *= scale;
    }
  }

 private:
  struct Batch {
    Batch(std::size_t capacity, std::size_t legs) : points(capacity), inputs(capacity * 4 * legs) {}

    std::size_t size = 0;
    Buffer<std::size_t> points;
    Buffer<float> inputs;
  };

  bool is_in_domain(Momenta momenta) const {
    std::array<double, Features::kMaxSize> features;
    lab_features(momenta, features.data());
    if (!lab_domain_.contain(features.data())) return false;
    features_.compute<double>(momenta, features.data(), nullptr);
    return domain_.contain(features.data());
  }

  void append(Momenta momenta, std::size_t point, Batch& batch) const {
    float* input = &batch.inputs[batch.size * 4 * legs_];
    batch.points[batch.size++] = point;
    for (const Momentum& p : momenta) {
      const std::array components = {p.e, p.x, p.y, p.z};
      for (std::size_t mu = 0; mu < 4; ++mu) {
        *input++ = static_cast<float>((components[mu] - input_shift_[mu]) / input_scale_[mu]);
      }
    }
  }

  // Adds to values[point][replica].
  void add_network(std::size_t network, const Batch& batch, double* values) const {
    if (batch.size == 0) return;
    const std::size_t replicas = engine().replicas();
    Buffer<float> outputs(batch.size * replicas);
    engines_[network]->forward(batch.inputs.data(), batch.size, outputs.data());
    for (std::size_t i = 0; i < batch.size; ++i) {
      for (std::size_t r = 0, at = network * replicas; r < replicas; ++r, ++at) {
        values[batch.points[i] * replicas + r] +=
            output_shift_[at] + output_scale_[at] * outputs[i * replicas + r];
      }
    }
  }

  Features features_;
  std::size_t legs_;
  double y_p_;
  std::vector<double> input_shift_, input_scale_;
  Bounds domain_, lab_domain_;
  std::vector<std::unique_ptr<Engine>> engines_;
  std::vector<double> output_shift_, output_scale_;  // [network][replica]
  std::array<std::size_t, kMaxLegs> caller_leg_{0, 1};
};

}  // namespace

extern "C" __attribute__((visibility("default"))) MakeMethod ampnn_fks;

extern "C" Method* ampnn_fks(const ModelFile& file, const Process& process, EngineKind engine) {
  return new Fks(file, process, engine);
}

}  // namespace ampnn
