// The `precise` method for a loop-induced process: the replicas' mean is ln(|M|^2 / envelope), up
// to a shift and a scale.

#include <array>
#include <optional>

#include "core/envelope.hpp"
#include "surrogate/blocks.hpp"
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
        whitening_{input_mean(file), file.tensor("input.whitening",
                                                 {features_.logarithms(), features_.logarithms()})},
        engine_(make_engine(file.ensemble("", inputs_, 1), engine)),
        output_mean_(file.number("output.mean")),
        output_scale_(file.number("output.scale")),
        errors_(file, inputs_,
                file.header().version == 1
                    ? std::nullopt
                    : std::optional(Remoteness(file, features_.size(), input_mean(file))),
                engine),
        domain_(file, "domain", features_.size()) {}

  const Engine& engine() const override { return *engine_; }

  void compute(std::span<const Point> points, std::span<Result> results,
               double* deviations) const override {
    if (points.size() == 1) return compute_with<double>(points, results, deviations);
    compute_with<Pack>(points, results, deviations);
  }

 private:
  template <typename Real>
  struct Prepared {
    Real envelope;
    Remoteness::Measures<Real> remote;
    Mask<Real> in_domain;
  };

  std::vector<double> input_mean(const ModelFile& file) const {
    return file.tensor("input.mean", {features_.logarithms()});
  }

  template <typename Real>
  void compute_with(std::span<const Point> points, std::span<Result> results,
                    double* deviations) const {
    const std::size_t blocks = Block<Real>::count(points.size());
    Buffer<float> inputs(points.size() * inputs_);
    Buffer<float> outputs(points.size() * engine_->replicas());
    Buffer<float> log_errors(points.size());
    Buffer<Prepared<Real>> prepared(blocks);
    for (std::size_t i = 0; i < blocks; ++i) {
      prepared[i] = prepare<Real>({i, points.size()}, points, inputs.data());
    }
    engine_->forward(inputs.data(), points.size(), outputs.data());
    errors_.forward(inputs.data(), points.size(), log_errors.data());
    for (std::size_t i = 0; i < blocks; ++i) {
      combine<Real>({i, points.size()}, prepared[i], outputs.data(), log_errors.data(), results,
                    deviations);
    }
  }

  template <typename Real>
  Prepared<Real> prepare(const Block<Real>& block, std::span<const Point> points,
                         float* rows) const {
    std::array<FourVector<Real>, kMaxLegs> storage;
    const MomentaOf<Real> momenta = block.read_momenta(points, storage);
    std::array<Real, Features::kMaxSize> features;
    std::array<Real, Features::kMaxSize + Features::kMaxBounded> inputs;
    features_.compute(momenta, features.data(), &inputs[features_.logarithms()]);
    whitening_(features.data(), inputs.data());
    block.write({inputs.data(), inputs_}, rows);
    return {envelope_(momenta), errors_.remoteness(features.data()),
            domain_.contain(features.data())};
  }

  template <typename Real>
  void combine(const Block<Real>& block, const Prepared<Real>& prepared, const float* outputs,
               const float* log_errors, std::span<Result> results, double* deviations) const {
    std::array<Real, kernel::kMaxReplicas> storage;
    const std::span replicas(storage.data(), engine_->replicas());
    for (std::size_t r = 0; r < replicas.size(); ++r) {
      replicas[r] = block.read([&](std::size_t i) { return outputs[i * replicas.size() + r]; });
    }
    const Real value =
        prepared.envelope * bounded_exp(output_mean_ + output_scale_ * centre(replicas));
    const Real scatter = root_mean_square(replicas);
    const Real log_error = block.read([&](std::size_t i) { return log_errors[i]; });
    const auto estimate = errors_(output_scale_ * scatter, log_error, prepared.remote);
    const Real error = value * larger(estimate.sigma, estimate.least);
    const Mask<Real> in_domain = prepared.in_domain && estimate.is_trusted;
    const Real scale = scatter == 0 ? Real{} : estimate.sigma / scatter;
    block.for_each([&](std::size_t point, std::size_t i) {
      results[point] = {.value = lane(value, i),
                        .error = lane(error, i),
                        .in_domain = static_cast<bool>(lane(in_domain, i))};
      for (std::size_t r = 0; r < replicas.size(); ++r) {
        deviations[point * replicas.size() + r] = lane(replicas[r], i) * lane(scale, i);
      }
    });
  }

  Features features_;
  Envelope envelope_;
  std::size_t inputs_;
  LinearMap whitening_;
  std::unique_ptr<Engine> engine_;
  double output_mean_, output_scale_;
  ErrorModel errors_;
  Bounds domain_;
};

}  // namespace

extern "C" __attribute__((visibility("default"))) MakeMethod ampnn_precise;

extern "C" Method* ampnn_precise(const ModelFile& file, const Process& process, EngineKind engine) {
  return new Precise(file, process, engine);
}

}  // namespace ampnn
