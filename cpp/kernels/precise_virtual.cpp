// The `precise` method for a virtual correction. For each colour order, the networks give what the
// soft estimate lacks of the finite part and of the single pole at mu = sqrt(s).

#include <algorithm>
#include <array>

#include "surrogate/blocks.hpp"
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
    if (points.size() == 1) return compute_with<double>(points, results, deviations);
    compute_with<Pack>(points, results, deviations);
  }

 private:
  template <typename Real>
  struct Prepared {
    ColourOrders::Weights<Real> weights;
    Remoteness::Measures<Real> remote;
    Real log_scale;  // ln(mu^2 / s)
    Mask<Real> in_domain;
  };

  template <typename Real>
  void compute_with(std::span<const Point> points, std::span<Result> results,
                    double* deviations) const {
    const std::size_t blocks = Block<Real>::count(points.size());
    const std::size_t rows = points.size() * orders_.orders();
    Buffer<float> inputs(rows * width_);
    Buffer<float> first_inputs(points.size() * width_);
    Buffer<float> outputs(rows * engine_->replicas() * kHeads);
    Buffer<float> log_errors(points.size());
    Buffer<Prepared<Real>> prepared(blocks);
    for (std::size_t i = 0; i < blocks; ++i) {
      prepared[i] = prepare<Real>({i, points.size()}, points, inputs.data());
    }
    for (std::size_t i = 0; i < points.size(); ++i) {
      std::copy_n(&inputs[i * orders_.orders() * width_], width_, &first_inputs[i * width_]);
    }
    engine_->forward(inputs.data(), rows, outputs.data());
    errors_.forward(first_inputs.data(), points.size(), log_errors.data());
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
    std::array<Real, ColourOrders::kMaxOrders * ColourOrders::kMaxFeatures> inputs;
    const auto weights = orders_.compute(momenta, inputs.data());
    const auto remote = errors_.remoteness(inputs.data());
    const std::size_t size = orders_.orders() * width_;
    for (std::size_t row = 0; row < size; row += width_) {
      for (std::size_t k = 0; k < input_mean_.size(); ++k) {
        inputs[row + k] = (inputs[row + k] - input_mean_[k]) * input_factor_[k];
      }
    }
    block.write({inputs.data(), size}, rows);
    std::array<Real, Annihilation::kDomainFeatures> domain;
    orders_.annihilation().domain_features(momenta, domain.data());
    const Real mu = block.read([&](std::size_t i) { return points[i].parameters.mu; });
    return {weights, remote, 2 * ln(mu) - domain.back(), domain_.contain(domain.data())};
  }

  template <typename Real>
  void combine(const Block<Real>& block, const Prepared<Real>& prepared, const float* outputs,
               const float* log_errors, std::span<Result> results, double* deviations) const {
    const std::size_t replicas = engine_->replicas();
    const auto sum_orders = [&](std::size_t replica, std::size_t head) {
      Real sum{};
      for (std::size_t order = 0; order < orders_.orders(); ++order) {
        sum += prepared.weights.shares[order] * block.read([&](std::size_t i) {
          return outputs[((i * orders_.orders() + order) * replicas + replica) * kHeads + head];
        });
      }
      return output_scale_[head] * sum;
    };
    std::array<std::array<Real, kernel::kMaxReplicas>, kHeads> storage;
    const std::span finite(storage[0].data(), replicas), pole(storage[1].data(), replicas);
    for (std::size_t r = 0; r < replicas; ++r) {
      finite[r] = sum_orders(r, 0);
      pole[r] = sum_orders(r, 1);
    }
    const VirtualParts<Real>& soft = prepared.weights.estimate;
    const Real l = prepared.log_scale;
    const auto parts =
        scale_dependence_.shifted({soft.finite + output_mean_[0] + centre(finite),
                                   soft.single_pole + output_mean_[1] + centre(pole)},
                                  l);

    const Real log_error = block.read([&](std::size_t i) { return log_errors[i]; });
    const auto estimate =
        errors_(root_mean_square(finite) / kErrorUnit, log_error, prepared.remote);
    // The pole's error reaches the finite part at other scales.
    const Real unit =
        kErrorUnit * root(magnitude(1 + l * (error_growth_[0] + l * error_growth_[1])));
    const Real error = kLoopFactor * unit * larger(estimate.sigma, estimate.least);
    const Mask<Real> in_domain = prepared.in_domain && estimate.is_trusted;

    for (std::size_t r = 0; r < replicas; ++r) finite[r] += l * pole[r];
    const Real divisor = root_mean_square(finite) * parts.finite;
    const Real scale = divisor == 0 ? Real{} : unit * estimate.sigma / divisor;
    block.for_each([&](std::size_t point, std::size_t i) {
      Result& result = results[point];
      result = scale_dependence_.result({lane(parts.finite, i), lane(parts.single_pole, i)});
      result.error = lane(error, i);
      result.in_domain = static_cast<bool>(lane(in_domain, i));
      for (std::size_t r = 0; r < replicas; ++r) {
        deviations[point * replicas + r] = lane(finite[r], i) * lane(scale, i);
      }
    });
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

extern "C" __attribute__((visibility("default"))) MakeMethod ampnn_precise_virtual;

extern "C" Method* ampnn_precise_virtual(const ModelFile& file, const Process& process,
                                         EngineKind engine) {
  return new PreciseVirtual(file, process, engine);
}

}  // namespace ampnn
