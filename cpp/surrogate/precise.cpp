// The `precise` method for a loop-induced process: the replicas' mean is ln(|M|^2 / envelope), up
// to a shift and a scale.

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <optional>

#include "core/envelope.hpp"
#include "surrogate/error_model.hpp"
#include "surrogate/features.hpp"
#include "surrogate/method.hpp"

namespace ampnn {
namespace {

class Precise final : public Method {
 public:
  // Format 1 has no cosines among its inputs.
  Precise(const ModelFile& file, const Process& process, EngineKind engine)
      : features_(process),
        envelope_(process),
        inputs_(features_.logarithms() + (file.header().version == 1 ? 0 : features_.bounded())),
        input_mean_(file.tensor("input.mean", {features_.logarithms()})),
        whitening_(file.tensor("input.whitening", {input_mean_.size(), input_mean_.size()})),
        engine_(make_engine(file.ensemble("", inputs_, 1), engine)),
        output_mean_(file.number("output.mean")),
        output_scale_(file.number("output.scale")),
        errors_(file, inputs_,
                file.header().version == 1
                    ? std::nullopt
                    : std::optional(Remoteness(file, features_.size(), input_mean_)),
                engine),
        domain_(file, "domain", features_.size()) {}

  const Engine& engine() const override { return *engine_; }

  void compute(std::span<const Point> points, std::span<Result> results,
               double* deviations) const override {
    const std::size_t replicas = engine_->replicas();
    Buffer<float> inputs(points.size() * inputs_);
    Buffer<float> outputs(points.size() * replicas);
    Buffer<float> log_errors(points.size());
    Buffer<Remoteness::Measures> remote(points.size());
    for (std::size_t i = 0; i < points.size(); ++i) {
      std::array<double, Features::kMaxSize> features;
      prepare(points[i].momenta, features.data(), &inputs[i * inputs_]);
      results[i] = {.in_domain = domain_.contain(features.data())};
      remote[i] = errors_.remoteness(features.data());
    }
    engine_->forward(inputs.data(), points.size(), outputs.data());
    errors_.forward(inputs.data(), points.size(), log_errors.data());
    std::copy_n(outputs.data(), points.size() * replicas, deviations);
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
    const auto [relative, least, is_trusted] = errors_(output_scale_ * scatter, log_error, remote);
    result.value = envelope_(momenta) * bounded_exp(logarithm);
    result.error = result.value * std::max(relative, least);
    result.in_domain &= is_trusted;
    const double scale = scatter == 0 ? 0 : relative / scatter;
    for (double& deviation : replicas) deviation *= scale;
  }

  Features features_;
  Envelope envelope_;
  std::size_t inputs_;
  std::vector<double> input_mean_;
  std::vector<double> whitening_;  // [feature][network input]
  std::unique_ptr<Engine> engine_;
  double output_mean_, output_scale_;
  ErrorModel errors_;
  Bounds domain_;
};

}  // namespace

std::unique_ptr<Method> precise_method(const ModelFile& file, const Process& process,
                                       EngineKind engine) {
  return std::make_unique<Precise>(file, process, engine);
}

}  // namespace ampnn
