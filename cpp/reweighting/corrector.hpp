#pragma once

#include <limits>
#include <memory>
#include <optional>

#include "ampnn/provider.hpp"
#include "reweighting/policy.hpp"
#include "reweighting/record.hpp"
#include "sampling/cuts.hpp"

namespace ampnn::reweighting {

// What becomes of one event. Its weight is multiplied by factor * thinning.
struct Correction {
  static constexpr double kNone = std::numeric_limits<double>::quiet_NaN();

  double factor = 1;    // its mean is exact / surrogate, if the policy is unbiased
  double thinning = 1;  // 1 / the probability that the event was kept, or 0 if it is vetoed
  double ceiling = 1;   // the weight of an ordinary survivor, over that before
  // The rest is for the audit.
  double probability = 0;  // with which an evaluated event was chosen, or else 0
  double ratio = kNone;    // exact / surrogate, where it was evaluated and is stable
  double pull = kNone;     // its distance from 1 in stated errors, if those are calibrated
  bool is_overweight = false;
};

// One policy for the events of one model. The same record always gives the same correction.
class Corrector {
 public:
  // For events that no model served: they are only thinned like the others.
  explicit Corrector(Policy policy) : policy_(std::move(policy)) {}
  // The legs of both providers are in the order of the events.
  Corrector(Policy policy, const Provider& model, std::shared_ptr<const Provider> exact);

  Correction operator()(const Record& record) const;

 private:
  double probability(const Record& record) const;
  void evaluate(const Record& record, Correction& correction) const;

  Policy policy_;
  Description model_;
  std::shared_ptr<const Provider> exact_;
  std::optional<Cuts> training_cuts_;
};

}  // namespace ampnn::reweighting
