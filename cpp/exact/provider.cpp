#include "ampnn/provider.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <limits>
#include <map>
#include <mutex>
#include <numbers>
#include <vector>

#include "core/kinematics.hpp"
#include "core/modules.hpp"
#include "core/normalisation.hpp"
#include "exact/collier.hpp"
#include "exact/diphoton.hpp"
#include "exact/series.hpp"
#include "sampling/phase_space.hpp"

namespace ampnn {
namespace {

constexpr double kSquaredCharges = 3 * (1.0 / 9) + 2 * (4.0 / 9);  // d, s, b; u, c

// Relative accuracies. The Ward residual misses errors below the first; above the second a point
// is tried again, and above the third it is unstable.
constexpr double kAccuracyFloor = 1e-9;
constexpr double kRetryAbove = 1e-7;
constexpr double kUnstableAbove = 1e-3;
constexpr int kAttempts = 4;

std::mutex collier_mutex;

// In the partonic rest frame with s = 1, all incoming, gluons first.
std::vector<Momentum> loop_momenta(const Process& process, Momenta physical) {
  std::vector<Momentum> rest;
  for (const Momentum& p : physical) rest.push_back(boost_to_rest(p, physical[0] + physical[1]));
  fit_to_rest_frame(std::span(rest).first(kIncoming), 1);
  fit_to_rest_frame(std::span(rest).subspan(kIncoming), 1);
  std::vector<Momentum> incoming;
  for (const int code : {kGluon, kPhoton}) {
    for (const std::size_t leg : process.find(code)) {
      incoming.push_back((leg < kIncoming ? 1.0 : -1.0) * rest[leg]);
    }
  }
  return incoming;
}

// The diagrams for a process, with COLLIER's cache trained on fixed, generic points.
const exact::LoopTable& prepared_table(const Process& process) {
  const std::scoped_lock lock(collier_mutex);
  static std::map<std::size_t, exact::LoopTable> tables;
  if (!tables.contains(process.legs())) {
    exact::LoopTable table(process.legs() - 2);
    std::vector<double> random(4 * (process.legs() - kIncoming));
    std::vector<Momentum> point(process.legs());
    double seed = 0;
    for (int i = 0; i < exact::collier::kWarmUpPoints; ++i) {
      for (double& r : random) r = std::fmod(std::sqrt(1e4 * ++seed + 7), 1.0);
      flat_point(1, random, point);
      exact::diphoton_amplitude(table, loop_momenta(process, point));
    }
    tables.emplace(process.legs(), std::move(table));
  }
  return tables.at(process.legs());
}

bool is_diphoton(const Process& process) {
  return process.alpha_power() == 2 && process.legs() <= exact::kMaxVertices;
}

class ExactProvider final : public Provider {
 public:
  explicit ExactProvider(const Process& process)
      : Provider(process, {.name = "exact",
                           .identity = "exact-" AMPNN_VERSION,
                           .light_flavours = kExactLightFlavours,
                           .engine = "COLLIER"}),
        table_(prepared_table(process)) {
    constexpr double kFourPi = 4 * std::numbers::pi;
    factor_ = integer_power(kSquaredCharges / (kFourPi * kFourPi), 2) *
              integer_power(kFourPi, process.alpha_s_power() + process.alpha_power()) *
              conversion_factor(process, kSummed, {});
  }

 private:
  void compute(std::span<const Point> points, std::span<Result> results) const override {
    for (std::size_t i = 0; i < points.size(); ++i) {
      const Momenta momenta = points[i].momenta;
      const auto [square, residual] = most_accurate(loop_momenta(process(), momenta));
      const double value =
          factor_ * square * integer_power(partonic_s(momenta), process().mass_dimension() / 2);
      results[i] = {.value = value,
                    .error = value * std::max(residual, kAccuracyFloor),
                    .in_domain = residual < kUnstableAbove};
    }
  }

  // Relabelling identical legs routes the loop momentum differently, and so rounds differently.
  exact::SquaredAmplitude most_accurate(std::vector<Momentum> incoming) const {
    const std::scoped_lock lock(collier_mutex);
    exact::SquaredAmplitude best{std::numeric_limits<double>::quiet_NaN(),
                                 std::numeric_limits<double>::infinity()};
    for (int attempt = 0; attempt < kAttempts && best.ward_residual > kRetryAbove; ++attempt) {
      const auto result = exact::diphoton_amplitude(table_, incoming);
      if (result.ward_residual < best.ward_residual) best = result;
      const auto photons = incoming.end() - 2;
      std::rotate(incoming.begin(), incoming.begin() + 1, photons);
      std::iter_swap(photons, photons + 1);
    }
    return best;
  }

  const exact::LoopTable& table_;
  double factor_;
};

}  // namespace

bool has_exact_provider(const Process& process) {
  return is_diphoton(process) && has_module("collier");
}

std::shared_ptr<Provider> exact_provider(const Process& process) {
  if (!is_diphoton(process)) {
    throw Error(std::format(
        "there is no exact amplitude for {}; the built-in one is g g -> a a + 0, 1 or 2 gluons",
        process.str()));
  }
  if (!has_module("collier")) {
    throw Error(
        "the exact amplitude needs COLLIER: install conda-forge's collier and fortran-compiler, "
        "then rebuild ampnn");
  }
  return std::make_shared<ExactProvider>(process);
}

}  // namespace ampnn
