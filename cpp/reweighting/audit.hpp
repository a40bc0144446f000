#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <utility>

#include "reweighting/corrector.hpp"

namespace ampnn::reweighting {

// A run's first events are all evaluated, so that even a short run is audited.
constexpr std::uint64_t kFirstEvents = 10;
// Smaller differences are no reason to stop a run, and may be the exact provider's own.
constexpr double kLeastAuditedError = 1e-4;

// What the exact evaluations of a run say about its model.
class Audit {
 public:
  // For a virtual correction, an event is any point, and its ratio is 1 + k_exact - k.
  enum class Subject : std::uint8_t { kLoopInduced, kVirtual };

  Audit(Policy policy, bool may_stop, Subject subject = Subject::kLoopInduced)
      : policy_(std::move(policy)), may_stop_(may_stop), subject_(subject) {}

  std::uint64_t events() const { return events_; }

  // `weight` is the event's before its correction. Throws Error once the evaluated events clearly
  // contradict the model's stated errors.
  void add(const Correction& correction, double weight);

  // Lines for people, each with this prefix.
  std::string summary(const std::string& prefix) const;

 private:
  void check_pull(double pull);
  // exact / surrogate - 1 of the cross section, and its error. Under one of the paper's criteria,
  // the events that cannot be chosen count as exact.
  std::pair<double, double> bias() const;

  Policy policy_;
  bool may_stop_;
  Subject subject_;
  std::uint64_t events_ = 0, vetoed_ = 0, evaluated_ = 0, unstable_ = 0;
  double worst_ratio_ = 1, latest_ratio_ = 0;
  // With w an event's weight, and d = w (r - 1) / p or 0: the sums of w, w w, d, d d and w d.
  double w_ = 0, ww_ = 0, d_ = 0, dd_ = 0, wd_ = 0;
  double kept_weight_ = 0, overweight_ = 0;
  double pulls_ = 0;
  std::array<double, 3> outliers_{};
};

}  // namespace ampnn::reweighting
