// The `precise` method: the replicas' mean is ln(|M|^2 / envelope), up to a shift and a scale.

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>

#include "core/envelope.hpp"
#include "surrogate/features.hpp"
#include "surrogate/method.hpp"
#include "surrogate/remoteness.hpp"

namespace ampnn {
namespace {

class Precise final : public Method {
 public:
  // Format 1 has no cosines among its inputs, and its error has no network, bulk or limit.
  Precise(const ModelFile& file, const Process& process)
      : features_(process),
        envelope_(process),
        inputs_(features_.logarithms() + (file.header().version == 1 ? 0 : features_.bounded())),
        input_mean_(file.tensor("input.mean", {features_.logarithms()})),
        whitening_(file.tensor("input.whitening", {input_mean_.size(), input_mean_.size()})),
        engine_(eigen_engine(file.ensemble("", inputs_))),
        output_mean_(file.number("output.mean")),
        output_scale_(file.number("output.scale")),
        error_spread_(file.number("error.spread")),
        error_floor_(file.number("error.floor")),
        domain_(file, "domain", features_.size()) {
    if (file.header().version == 1) return;
    error_engine_ = eigen_engine(file.ensemble("error.", inputs_));
    remoteness_.emplace(file, features_);
    error_limit_ = file.number("error.limit");
    if (error_engine_->replicas() != 1) file.fail("it has more than one error network");
  }

  const Engine& engine() const override { return *engine_; }

  void compute(std::span<const Point> points, std::span<Result> results,
               double* deviations) const override {
    if (points.empty()) return;
    std::array<float, kChunk * Features::kMaxInputs> inputs;
    std::array<float, kChunk * kernel::kMaxReplicas> outputs;
    std::array<float, kChunk> log_errors{};
    std::array<Remoteness::Measures, kChunk> remote;
    for (std::size_t i = 0; i < points.size(); ++i) {
      std::array<double, Features::kMaxSize> features;
      prepare(points[i].momenta, features.data(), &inputs[i * inputs_]);
      results[i] = {.in_domain = domain_.contain(features.data())};
      if (remoteness_) remote[i] = (*remoteness_)(features.data());
    }
    engine_->forward(inputs.data(), points.size(), outputs.data());
    if (error_engine_) error_engine_->forward(inputs.data(), points.size(), log_errors.data());
    const std::size_t replicas = engine_->replicas();
    std::copy_n(outputs.begin(), points.size() * replicas, deviations);
    for (std::size_t i = 0; i < points.size(); ++i) {
      combine(points[i].momenta, {deviations + i * replicas, replicas}, log_errors[i], remote[i],
              results[i]);
    }
  }

 private:
  void prepare(Momenta momenta, double* features, float* inputs) const {
    const auto n = static_cast<Eigen::Index>(features_.logarithms());
    features_.compute(momenta, features, inputs_ > features_.logarithms() ? inputs + n : nullptr);
    Eigen::VectorXf::Map(inputs, n) = transformed(features, input_mean_, whitening_).cast<float>();
  }

  void combine(Momenta momenta, std::span<double> replicas, double log_error,
               const Remoteness::Measures& remote, Result& result) const {
    const double logarithm = output_mean_ + output_scale_ * centre(replicas);
    const double scatter = root_mean_square(replicas);
    const double spread =
        (1 + Remoteness::kSpreadGrowth * remote.excess) * error_spread_ * output_scale_ * scatter;
    const double floor = (1 + remote.excess) * error_floor_ * std::exp(bounded(log_error));
    const double relative = std::sqrt(spread * spread + floor * floor);
    result.value = envelope_(momenta) * std::exp(bounded(logarithm));
    result.error = result.value * std::max(relative, remote.least_error);
    result.in_domain &= relative <= error_limit_;
    // The least error stays out of the replicas: it is a bound, and would swamp every band.
    const double scale = scatter == 0 ? 0 : relative / scatter;
    for (double& deviation : replicas) deviation *= scale;
  }

  // Far outside their domain, networks may return anything. A flagged value stays finite.
  static double bounded(double exponent) { return std::clamp(exponent, -100.0, 100.0); }

  Features features_;
  Envelope envelope_;
  std::size_t inputs_;
  std::vector<double> input_mean_;
  std::vector<double> whitening_;  // [feature][network input]
  std::unique_ptr<Engine> engine_, error_engine_;
  double output_mean_, output_scale_;
  double error_spread_, error_floor_;
  double error_limit_ = std::numeric_limits<double>::infinity();
  Bounds domain_;
  std::optional<Remoteness> remoteness_;
};

}  // namespace

std::unique_ptr<Method> precise_method(const ModelFile& file, const Process& process) {
  return std::make_unique<Precise>(file, process);
}

}  // namespace ampnn
