#include "reweighting/virtual_corrector.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <functional>
#include <string_view>
#include <utility>

namespace ampnn::reweighting {
namespace {

// Every point of an integration may be chosen, and not only accepted events, so fewer are than of
// a loop-induced process. A chosen point's k changes by kStep for each sigma that it is off.
constexpr double kStep = 0.25;
constexpr double kLeastProbability = 1e-3;
constexpr double kUncalibratedError = 0.02;

// In (0, 1).
double uniform_number(Momenta momenta) {
  const std::string_view bytes(reinterpret_cast<const char*>(momenta.data()), momenta.size_bytes());
  return std::ldexp(static_cast<std::uint32_t>(std::hash<std::string_view>{}(bytes)) + 0.5, -32);
}

}  // namespace

VirtualCorrector::VirtualCorrector(const Policy& policy, const Provider& model,
                                   std::shared_ptr<const Provider> exact, bool may_stop)
    : policy_(policy),
      model_(model.description()),
      exact_(std::move(exact)),
      audit_(policy, may_stop, Audit::Subject::kVirtual) {
  if (policy.kind == Policy::Kind::kDivergent || policy.kind == Policy::Kind::kOutside) {
    throw Error(std::format(
        "the policy '{}' is for loop-induced processes; a virtual correction takes sampled, all, "
        "off, random or uncertain",
        policy.name));
  }
}

double VirtualCorrector::probability(double error) const {
  if (policy_.kind == Policy::Kind::kUncertain && error <= policy_.threshold) return 0;
  if (policy_.kind != Policy::Kind::kSampled) return policy_.fraction;
  if (audit_.events() < kFirstEvents) return 1;
  const double assumed = model_.is_calibrated ? error : std::max(error, kUncalibratedError);
  return std::clamp(assumed / kStep, kLeastProbability, 1.0);
}

void VirtualCorrector::correct(const Point& point, Result& result) const {
  // Errors are judged at the default coupling, since some callers pass alpha_s = 1.
  const double unit = Parameters{}.alpha_s / point.parameters.alpha_s;
  const std::scoped_lock lock(mutex_);
  Correction correction;
  if (const double p = probability(unit * result.error); uniform_number(point.momenta) < p) {
    correction.probability = p;
    // Where the exact value is unstable, the model's is kept.
    if (const Result exact = exact_->evaluate(point); exact.in_domain) {
      const double difference = exact.value - result.value;
      correction.ratio = 1 + unit * difference;
      if (model_.is_calibrated) {
        correction.pull =
            std::abs(difference) / std::hypot(result.error, exact.error, kLeastAuditedError / unit);
      }
      const double weight = policy_.is_unbiased() ? 1 / p : 1;
      result.value += weight * difference;
      result.single_pole += weight * (exact.single_pole - result.single_pole);
    }
  }
  audit_.add(correction, 1);
}

std::string VirtualCorrector::summary(const std::string& prefix) const {
  const std::scoped_lock lock(mutex_);
  return audit_.summary(prefix);
}

}  // namespace ampnn::reweighting
