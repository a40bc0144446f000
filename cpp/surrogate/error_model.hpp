#pragma once

#include <cstddef>
#include <limits>
#include <memory>
#include <optional>

#include "surrogate/engine.hpp"
#include "surrogate/remoteness.hpp"

namespace ampnn {

// The calibrated error of the `precise` method, from the replicas' scatter, a network that learnt
// where the fit is worse, and the point's remoteness. docs/formats.md gives the formula.
class ErrorModel {
 public:
  struct Estimate {
    double sigma;
    double least;     // a bound for remote points, which would swamp every band of replicas
    bool is_trusted;  // false where training saw nothing nearly as uncertain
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

  Remoteness::Measures remoteness(const double* features) const {
    return remoteness_ ? (*remoteness_)(features) : Remoteness::Measures{};
  }

  void forward(const float* inputs, std::size_t points, float* log_errors) const {
    std::fill_n(log_errors, points, 0.0F);
    if (engine_) engine_->forward(inputs, points, log_errors);
  }

  Estimate operator()(double scatter, double log_error, const Remoteness::Measures& remote) const {
    const double spread = (1 + Remoteness::kSpreadGrowth * remote.excess) * spread_ * scatter;
    const double floor = (1 + remote.excess) * floor_ * bounded_exp(log_error);
    const double sigma = std::sqrt(spread * spread + floor * floor);
    return {sigma, remote.least_error, sigma <= limit_};
  }

 private:
  double spread_, floor_;
  double limit_ = std::numeric_limits<double>::infinity();
  std::optional<Remoteness> remoteness_;
  std::unique_ptr<Engine> engine_;
};

}  // namespace ampnn
