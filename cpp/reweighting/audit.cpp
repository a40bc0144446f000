#include "reweighting/audit.hpp"

#include <algorithm>
#include <cmath>
#include <format>

namespace ampnn::reweighting {
namespace {

// Shares that a model with honest errors stays well below, even away from its training cuts.
struct Tail {
  double pull, share;
};
constexpr auto kTails = std::to_array<Tail>({{5, 0.1}, {20, 0.02}, {100, 0.003}});
// A model at one of those limits is stopped with a probability of about exp(-16) at any one look.
constexpr double kEvidence = 16;

// Chernoff's exponent for seeing at least `count` of `trials`, each with this probability.
double surprise(double count, double trials, double probability) {
  if (count <= probability * trials) return 0;
  const auto term = [&](double n, double p) { return n == 0 ? 0 : n * std::log(n / (p * trials)); };
  return term(count, probability) + term(trials - count, 1 - probability);
}

}  // namespace

void Audit::add(const Correction& correction, double weight) {
  ++events_;
  if (correction.thinning == 0) ++vetoed_;
  const double kept = std::abs(weight * correction.factor * correction.thinning);
  kept_weight_ += kept;
  if (correction.is_overweight) overweight_ += kept;
  w_ += weight;
  ww_ += weight * weight;
  if (correction.probability == 0) return;
  ++evaluated_;
  const double ratio = correction.ratio;
  if (std::isnan(ratio)) {
    ++unstable_;
    return;
  }
  const double shift = weight * (ratio - 1) / correction.probability;
  d_ += shift;
  dd_ += shift * shift;
  wd_ += weight * shift;
  if (std::abs(ratio - 1) > std::abs(worst_ratio_ - 1)) worst_ratio_ = ratio;
  // A generator's repeats of an overweight event are one piece of evidence.
  const bool is_new = std::exchange(latest_ratio_, ratio) != ratio;
  if (may_stop_ && is_new && !std::isnan(correction.pull)) check_pull(correction.pull);
}

void Audit::check_pull(double pull) {
  ++pulls_;
  for (std::size_t i = 0; i < kTails.size(); ++i) {
    if (pull <= kTails[i].pull) return;
    if (surprise(++outliers_[i], pulls_, kTails[i].share) < kEvidence) continue;
    const std::string worst = subject_ == Subject::kVirtual
                                  ? std::format("k_exact - k up to {:.4g}", worst_ratio_ - 1)
                                  : std::format("exact / surrogate up to {:.4g}", worst_ratio_);
    throw Error(std::format(
        "the audit failed: at {} of {} events, the exact value is more than {} sigma from the "
        "model's, with {}. The model understates its errors here, or "
        "the exact provider computes something else. Train a model for these cuts, or reweight "
        "all events with the audit off",
        outliers_[i], pulls_, kTails[i].pull, worst));
  }
}

std::pair<double, double> Audit::bias() const {
  if (w_ == 0) return {0, 0};
  const double shift = d_ / w_;
  const double variance = dd_ - 2 * shift * wd_ + shift * shift * ww_;
  return {shift, std::sqrt(std::max(variance, 0.0)) / std::abs(w_)};
}

std::string Audit::summary(const std::string& prefix) const {
  const auto [shift, error] = bias();
  const auto line = [&](const std::string& text) { return prefix + text + "\n"; };
  const std::string heading = line(std::format(
      "reweighting by the policy '{}', which {}", policy_.name,
      policy_.is_unbiased() ? "is unbiased" : "leaves the bias of the events it does not choose"));
  if (subject_ == Subject::kVirtual) {
    return heading +
           line(std::format("of {} points, {} were evaluated exactly, and {} of those were "
                            "unstable and kept the model's value",
                            events_, evaluated_, unstable_)) +
           line(std::format("measured bias: mean k_exact - k = {:+.3e} +- {:.3e}; worst {:+.3e}",
                            shift, error, worst_ratio_ - 1));
  }
  return heading +
         line(
             std::format("{} events, of which {} were vetoed; {} were evaluated exactly, and {} of "
                         "those were unstable and kept the model's value",
                         events_, vetoed_, evaluated_, unstable_)) +
         line(std::format(
             "measured bias: exact / surrogate - 1 = {:+.3e} +- {:.3e}; worst ratio {:.7g}", shift,
             error, worst_ratio_)) +
         line(
             std::format("events that the correction left with another weight carry {:.3g}% of the "
                         "cross section",
                         kept_weight_ == 0 ? 0 : 100 * overweight_ / kept_weight_));
}

}  // namespace ampnn::reweighting
