#pragma once

#include <cstddef>
#include <limits>
#include <memory>
#include <optional>

#include "core/elementary.hpp"
#include "surrogate/engine.hpp"
#include "surrogate/remoteness.hpp"

namespace ampnn {

// The calibrated error of the `precise` method, from the replicas' scatter, a network that learnt
// where the fit is worse, and the point's remoteness. docs/formats.md gives the formula.
class ErrorModel {
 public:
  template <typename Real>
  struct Estimate {
    Real sigma;
    Real least;             // a bound for remote points, which would swamp every band of replicas
    Mask<Real> is_trusted;  // false where training saw nothing nearly as uncertain
  };

  // Format 1 has no network, bulk or limit.
  ErrorModel(const ModelFile& file, std::size_t inputs, std::optional<Remoteness> remoteness,
             EngineKind engine)
      : spread_(file.number("error.spread")),
        floor_(file.number("error.floor")),
        remoteness_(std::move(remoteness)) {
    if (file.header().version == 1) return;
    engine_ = make_engine(file.ensemble("error.", inputs, 1), engine);
    limit_ = file.number("error.limit");
    if (engine_->replicas() != 1) file.fail("it has more than one error network");
  }

  template <typename Real>
  Remoteness::Measures<Real> remoteness(const Real* features) const {
    return remoteness_ ? (*remoteness_)(features) : Remoteness::Measures<Real>{};
  }

  void forward(const float* inputs, std::size_t points, float* log_errors) const {
    std::fill_n(log_errors, points, 0.0F);
    if (engine_) engine_->forward(inputs, points, log_errors);
  }

  template <typename Real>
  Estimate<Real> operator()(const Real& scatter, const Real& log_error,
                            const Remoteness::Measures<Real>& remote) const {
    const Real spread = (1 + Remoteness::kSpreadGrowth * remote.excess) * spread_ * scatter;
    const Real floor = (1 + remote.excess) * floor_ * bounded_exp(log_error);
    const Real sigma = root(spread * spread + floor * floor);
    return {sigma, remote.least_error, sigma <= limit_};
  }

 private:
  double spread_, floor_;
  double limit_ = std::numeric_limits<double>::infinity();
  std::optional<Remoteness> remoteness_;
  std::unique_ptr<Engine> engine_;
};

}  // namespace ampnn
