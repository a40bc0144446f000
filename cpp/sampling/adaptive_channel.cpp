#include "sampling/adaptive_channel.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <istream>
#include <numeric>
#include <ostream>
#include <utility>
#include <vector>

#include "ampnn/error.hpp"
#include "core/kinematics.hpp"
#include "sampling/mixture.hpp"

namespace ampnn {
namespace {

// Beyond these, double precision cannot tell a massless leg from a beam. The first is a share of
// the collider's energy.
constexpr double kLeastMt = 1e-6;
constexpr double kLargestRapidity = 12;

constexpr double kRestShare = 0.005;
constexpr std::size_t kScouts = 2000;
constexpr std::size_t kEdgeScouts = 10;  // the outermost, whose spread gives an edge's margin
constexpr std::size_t kMaxTrials = 10'000'000;  // of one step

// The first steps are small and rough, and the next ones still far from the goal.
constexpr std::size_t kRoughSteps = 4;
constexpr std::size_t kShapeSteps = 8;
constexpr double kFirstPoints = 1000;
constexpr double kGrowth = 1.4;

// Passes `points` values that are not zero to `take`, or as many as kMaxTrials give.
template <typename Take>
void collect(const std::function<double()>& trial, std::size_t points, const Take& take) {
  for (std::size_t trials = 0; points > 0 && trials < kMaxTrials; ++trials) {
    const double value = trial();
    if (value == 0 || !std::isfinite(value)) continue;
    take(value);
    --points;
  }
}

// Below all values by a margin. That is narrow at a sharp cut, and wide where they peter out.
double lower_edge(std::vector<double> values) {
  std::ranges::sort(values);
  return values[0] - 2 * (values[kEdgeScouts - 1] - values[0]) - 1e-6;
}

}  // namespace

AdaptiveChannel::AdaptiveChannel(const Process& process, double collider_energy,
                                 std::function<double()> random)
    : mapping_(process, collider_energy), legs_(process.legs()), random_(std::move(random)) {}

AdaptiveChannel::~AdaptiveChannel() = default;

AdaptiveChannel::Ranges AdaptiveChannel::widest_ranges() const {
  Ranges ranges;
  ranges.fill({kLeastMt * mapping_.energy(), kLargestRapidity});
  return ranges;
}

// Uniform points in the widest ranges would hardly ever pass real cuts.
AdaptiveChannel::Ranges AdaptiveChannel::random_ranges() const {
  Ranges ranges;
  ranges.fill({mapping_.energy() * std::pow(kLeastMt, random_()),
               kLargestRapidity * std::pow(0.03, random_())});
  return ranges;
}

bool AdaptiveChannel::is_inside(Momenta momenta) const {
  const Ranges own = mapping_.ranges_of(momenta);
  for (std::size_t i = 0; i < legs_ - kIncoming; ++i) {
    if (own[i].min_mt < ranges_[i].min_mt || own[i].max_rapidity > ranges_[i].max_rapidity) {
      return false;
    }
  }
  return true;
}

bool AdaptiveChannel::generate() {
  std::array<double, Mixture::kMaxDimensions + ColliderMapping::kSymmetries> storage;
  const std::span numbers(storage.data(), mapping_.dimensions());
  const std::span point(momenta_.data(), legs_);
  source_ = !mixture_ ? Source::kScout : random_() < kRestShare ? Source::kRest : Source::kMixture;
  if (source_ == Source::kMixture) {
    mixture_->draw(random_, numbers);
    for (double& number : numbers.last(ColliderMapping::kSymmetries)) number = random_();
    measure_ = mapping_.generate(ranges_, numbers, point);
    return measure_ > 0;
  }
  for (double& number : numbers) number = random_();
  const bool is_scout = source_ == Source::kScout;
  measure_ = mapping_.generate(is_scout ? random_ranges() : widest_ranges(), numbers, point);
  return measure_ > 0 && (is_scout || !is_inside(point));
}

double AdaptiveChannel::weight() const {
  const double measure = measure_ * partonic_s(momenta_) / integer_power(mapping_.energy(), 2);
  if (source_ != Source::kMixture) return measure / kRestShare;
  return measure * mixture_->weight() / (1 - kRestShare);
}

void AdaptiveChannel::fit_ranges(const std::vector<Ranges>& points) {
  ranges_ = widest_ranges();
  for (std::size_t i = 0; i < legs_ - kIncoming; ++i) {
    std::vector<double> log_mt, nearness;
    for (const Ranges& point : points) {
      log_mt.push_back(std::log(point[i].min_mt));
      nearness.push_back(-point[i].max_rapidity);
    }
    ranges_[i] = {std::max(ranges_[i].min_mt, std::exp(lower_edge(log_mt))),
                  std::min(ranges_[i].max_rapidity, -lower_edge(nearness))};
  }
}

// Scouts reach the far corners of phase space, and the rough steps' points crowd against its cuts.
void AdaptiveChannel::adapt(const Trials& trials, std::size_t steps, std::size_t points) {
  std::vector<Ranges> seen;
  mixture_.reset();
  collect(trials.rough, kScouts, [&](double) { seen.push_back(mapping_.ranges_of(momenta())); });
  if (seen.size() < 2 * kEdgeScouts) {
    throw Error(std::format("only {} of {} points pass the cuts", seen.size(), kMaxTrials));
  }
  fit_ranges(seen);
  mixture_ = std::make_unique<Mixture>(mapping_.dimensions() - ColliderMapping::kSymmetries);
  for (std::size_t step = 0; step < steps; ++step) {
    const bool is_rough = step < kRoughSteps;
    const double size =
        std::min(kFirstPoints * std::pow(kGrowth, step), static_cast<double>(points));
    collect(is_rough ? trials.rough : trials.full, static_cast<std::size_t>(size),
            [&](double value) {
              if (is_rough) seen.push_back(mapping_.ranges_of(momenta()));
              if (source_ == Source::kMixture) mixture_->add(value);
            });
    mixture_->adapt(step < kShapeSteps ? Mixture::Goal::kShape : Mixture::Goal::kUnweighting);
    if (step < kShapeSteps || step + 1 == steps) mixture_->forget();
    if (is_rough) fit_ranges(seen);
  }
}

void AdaptiveChannel::write(std::ostream& stream) const {
  for (const auto& [mt, rapidity] : ranges_) stream << std::format("{} {}\n", mt, rapidity);
  mixture_->write(stream);
}

void AdaptiveChannel::read(std::istream& stream) {
  for (auto& [mt, rapidity] : ranges_) stream >> mt >> rapidity;
  mixture_ = std::make_unique<Mixture>(mapping_.dimensions() - ColliderMapping::kSymmetries);
  mixture_->read(stream);
}

double unweighting_maximum(const std::function<double()>& trial, double share, std::size_t points,
                           double fallback) {
  constexpr std::size_t kEnough = 20;  // points above the maximum, to know their share to a quarter
  constexpr std::size_t kRounds = 10;
  std::vector<double> weights;
  for (std::size_t round = 0; round < kRounds; ++round) {
    collect(trial, points / kRounds, [&](double value) { weights.push_back(std::abs(value)); });
    if (weights.empty()) break;
    std::ranges::sort(weights, std::greater{});
    double rest = share * std::accumulate(weights.begin(), weights.end(), 0.0);
    std::size_t above = 0;
    for (; weights[above] < rest; ++above) rest -= weights[above];
    if (above >= kEnough) return weights[above];
    if (round + 1 == kRounds) return std::max(weights[above], fallback);
  }
  return fallback;
}

}  // namespace ampnn
