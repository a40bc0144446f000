#include "reweighting/corrector.hpp"

#include <array>
#include <cmath>
#include <format>
#include <random>
#include <utility>

#include "reweighting/audit.hpp"
#include "surrogate/partition.hpp"
#include "surrogate/surrogate.hpp"

namespace ampnn::reweighting {
namespace {

// Uniform in (0, 1). The C++ standard fixes seed_seq's algorithm.
std::array<double, 2> random_numbers(const Record& record) {
  std::seed_seq sequence{record.seed, static_cast<std::uint32_t>(record.number),
                         static_cast<std::uint32_t>(record.number >> 32U)};
  std::array<std::uint32_t, 8> bits{};
  sequence.generate(bits.begin(), bits.end());
  return {std::ldexp(bits[0] + 0.5, -32), std::ldexp(bits[1] + 0.5, -32)};
}

}  // namespace

Corrector::Corrector(Policy policy, const Provider& model, std::shared_ptr<const Provider> exact)
    : policy_(std::move(policy)), model_(model.description()), exact_(std::move(exact)) {
  require_same_amplitude(model, *exact_);
  if (policy_.kind != Policy::Kind::kOutside) return;
  training_cuts_ = dynamic_cast<const Surrogate&>(model).training_cuts();
  if (!training_cuts_) {
    throw Error(std::format(
        "the policy 'outside' needs the training cuts, which the model '{}' does not record",
        model_.name));
  }
}

double Corrector::probability(const Record& record) const {
  if (!exact_ || record.model == 0) return 0;
  const auto where = [&](bool is_chosen) { return is_chosen ? policy_.fraction : 0; };
  switch (policy_.kind) {
    using enum Policy::Kind;
    case kSampled:
      if (record.number < kFirstEvents) return 1;
      return sampling_probability(assumed_error(model_, record.error));
    case kDivergent:
      return where(smallest_y(record.momenta) < policy_.threshold);
    case kOutside:
      return where(training_cuts_ && !training_cuts_->accept(exact_->process(), record.momenta));
    case kUncertain:
      return where(record.error > policy_.threshold);
    default:
      return where(policy_.kind != kOff);
  }
}

// Where the exact value is unstable, the model's is kept.
void Corrector::evaluate(const Record& record, Correction& correction) const {
  const Result exact = exact_->evaluate({record.momenta, kUnitCouplings});
  if (!exact.in_domain) return;
  const double ratio = correction.ratio = exact.value / record.value;
  correction.factor = policy_.is_unbiased() ? 1 + (ratio - 1) / correction.probability : ratio;
  if (model_.is_calibrated) {
    correction.pull = std::abs(ratio - 1) /
                      std::hypot(record.error, exact.error / record.value, kLeastAuditedError);
  }
}

Correction Corrector::operator()(const Record& record) const {
  const auto [choice, survival] = random_numbers(record);
  Correction correction;
  if (const double p = probability(record); choice < p) {
    correction.probability = p;
    evaluate(record, correction);
  }
  const double ceiling =
      policy_.kind == Policy::Kind::kSampled ? record.ceilings.sampled : record.ceilings.direct;
  if (ceiling > 0) {
    const double kept = std::min(1.0, std::abs(correction.factor) / ceiling);
    correction.thinning = survival < kept ? 1 / kept : 0;
    correction.ceiling = ceiling;
    correction.is_overweight = correction.factor > ceiling || correction.factor < 0;
  }
  return correction;
}

}  // namespace ampnn::reweighting
