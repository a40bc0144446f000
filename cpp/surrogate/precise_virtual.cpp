// The `precise` method for a virtual correction. For each colour order, the networks give what the
// soft estimate lacks of the finite part and of the single pole at mu = sqrt(s).

#include <algorithm>
#include <array>
#include <cmath>

#include "surrogate/colour_orders.hpp"
#include "surrogate/error_model.hpp"
#include "surrogate/method.hpp"

namespace ampnn {
namespace {

constexpr std::size_t kHeads = 2;
// The error model is for k at the default coupling. This takes it to units of alpha_s / 2 pi.
constexpr double kErrorUnit = 1 / (kLoopFactor * Parameters{}.alpha_s);

class PreciseVirtual final : public Method {
 public:
  PreciseVirtual(const ModelFile& file, const Process& process, EngineKind engine)
      : orders_(process, file.header().light_flavours),
        scale_dependence_(process, file.header().light_flavours),
        width_(orders_.features()),
        input_mean_(file.tensor("input.mean", {orders_.logarithms()})),
        input_factor_(file.tensor("input.factor", {orders_.logarithms()})),
        engine_(make_engine(file.ensemble("", width_, kHeads), engine)),
        output_mean_(file.tensor("output.mean", {kHeads})),
        output_scale_(file.tensor("output.scale", {kHeads})),
        error_growth_(file.tensor("error.growth", {2})),
        errors_(
            file, width_,
            Remoteness(file, input_mean_.size(), file.tensor("bulk.mean", {input_mean_.size()})),
            engine),
        domain_(file, "domain", Annihilation::kDomainFeatures) {}

  const Engine& engine() const override { return *engine_; }
  EnergyRange energies() const override { return energies_of(domain_); }

  void compute(std::span<const Point> points, std::span<Result> results,
               double* deviations) const override {
    const std::size_t replicas = engine_->replicas();
    const std::size_t rows = orders_.orders();
    Buffer<float> inputs(points.size() * rows * width_);
    Buffer<float> first_inputs(points.size() * width_);
    Buffer<float> outputs(points.size() * rows * replicas * kHeads);
    Buffer<float> log_errors(points.size());
    Buffer<Prepared> prepared(points.size());
    for (std::size_t i = 0; i < points.size(); ++i) {
      prepared[i] = prepare(points[i], &inputs[i * rows * width_]);
      std::copy_n(&inputs[i * rows * width_], width_, &first_inputs[i * width_]);
    }
    engine_->forward(inputs.data(), points.size() * rows, outputs.data());
    errors_.forward(first_inputs.data(), points.size(), log_errors.data());
    for (std::size_t i = 0; i < points.size(); ++i) {
      results[i] = combine(prepared[i], &outputs[i * rows * replicas * kHeads], log_errors[i],
                           {deviations + i * replicas, replicas});
    }
  }

 private:
  struct Prepared {
    ColourOrders::Weights weights;
    Remoteness::Measures remote;
    double log_scale;  // ln(mu^2 / s)
    bool in_domain;
  };

  Prepared prepare(const Point& point, float* inputs) const {
    const auto weights = orders_.compute(point.momenta, inputs);
    std::array<double, Features::kMaxSize> first;
    std::copy_n(inputs, input_mean_.size(), first.begin());
    for (float* row = inputs; row != inputs + orders_.orders() * width_; row += width_) {
      for (std::size_t k = 0; k < input_mean_.size(); ++k) {
        row[k] = static_cast<float>((row[k] - input_mean_[k]) * input_factor_[k]);
      }
    }
    std::array<double, Annihilation::kDomainFeatures> domain;
    orders_.annihilation().domain_features(point.momenta, domain.data());
    return {weights, errors_.remoteness(first.data()),
            2 * std::log(point.parameters.mu) - domain.back(), domain_.contain(domain.data())};
  }

  Result combine(const Prepared& point, const float* outputs, double log_error,
                 std::span<double> finite) const {
    std::array<double, kernel::kMaxReplicas> storage;
    const std::span pole(storage.data(), finite.size());
    std::ranges::fill(finite, 0);
    std::ranges::fill(pole, 0);
    for (const double share : std::span(point.weights.shares).first(orders_.orders())) {
      for (std::size_t r = 0; r < finite.size(); ++r) {
        finite[r] += share * output_scale_[0] * *outputs++;
        pole[r] += share * output_scale_[1] * *outputs++;
      }
    }
    const VirtualParts& estimate = point.weights.estimate;
    const VirtualParts parts{estimate.finite + output_mean_[0] + centre(finite),
                             estimate.single_pole + output_mean_[1] + centre(pole)};
    const double l = point.log_scale;
    Result result = scale_dependence_.result(scale_dependence_.shifted(parts, l));

    const auto [sigma, least, is_trusted] =
        errors_(root_mean_square(finite) / kErrorUnit, log_error, point.remote);
    // The pole's error reaches the finite part at other scales.
    const double growth = std::sqrt(std::abs(1 + l * (error_growth_[0] + l * error_growth_[1])));
    const double unit = growth * kErrorUnit * kLoopFactor;
    result.error = unit * std::max(sigma, least);
    result.in_domain = point.in_domain && is_trusted;

    for (std::size_t r = 0; r < finite.size(); ++r) finite[r] += l * pole[r];
    const double divisor = root_mean_square(finite) * result.value;
    for (double& deviation : finite) deviation *= divisor == 0 ? 0 : unit * sigma / divisor;
    return result;
  }

  ColourOrders orders_;
  ScaleDependence scale_dependence_;
  std::size_t width_;
  std::vector<double> input_mean_, input_factor_;
  std::unique_ptr<Engine> engine_;
  std::vector<double> output_mean_, output_scale_, error_growth_;
  ErrorModel errors_;
  Bounds domain_;
};

}  // namespace

std::unique_ptr<Method> precise_virtual_method(const ModelFile& file, const Process& process,
                                               EngineKind engine) {
  return std::make_unique<PreciseVirtual>(file, process, engine);
}

}  // namespace ampnn
