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

constexpr double kLightCharges = 3 * (1.0 / 9) + 2 * (4.0 / 9);  // squared: d, s, b; u, c
constexpr double kTopCharge = 4.0 / 9;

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

// Masses are in units of sqrt(s).
std::vector<exact::Quarks> loop_quarks(double top_mass) {
  if (top_mass == 0) return {{0, kLightCharges}};
  return {{0, kLightCharges}, {top_mass, kTopCharge}};
}

// The diagrams for a process, with COLLIER's cache trained on fixed, generic points.
const exact::LoopTable& prepared_table(const Process& process) {
  const std::scoped_lock lock(collier_mutex);
  static std::map<std::size_t, exact::LoopTable> tables;
  if (!tables.contains(process.legs())) {
    exact::LoopTable table(process.legs() - 2);
    // The last digits of later results depend on these points, so they ignore the order of legs.
    std::string legs = "g g -> a a";
    for (std::size_t leg = 4; leg < process.legs(); ++leg) legs += " g";
    const Process usual(legs);
    for (const exact::Quarks& quarks : loop_quarks(std::numbers::inv_pi)) {
      for (int i = 0; i < exact::collier::kWarmUpPoints; ++i) {
        exact::diphoton_amplitude(table, loop_momenta(usual, generic_point(usual, 1, i)),
                                  {&quarks, 1});
      }
    }
    tables.emplace(process.legs(), std::move(table));
  }
  return tables.at(process.legs());
}

class ExactProvider final : public Provider {
 public:
  explicit ExactProvider(const Process& process)
      : Provider(
            process,
            {.name = "exact",
             .identity = "exact-" AMPNN_VERSION +
                         (process.top_mass() == 0 ? "" : std::format("-top{}", process.top_mass())),
             .light_flavours = kExactLightFlavours,
             .engine = "COLLIER"}),
        table_(prepared_table(process)) {
    constexpr double kFourPi = 4 * std::numbers::pi;
    factor_ = integer_power(kFourPi, -4) *
              integer_power(kFourPi, process.alpha_s_power() + process.alpha_power()) *
              conversion_factor(process, kSummed, {});
  }

 private:
  void compute(std::span<const Point> points, std::span<Result> results) const override {
    for (std::size_t i = 0; i < points.size(); ++i) {
      const Momenta momenta = points[i].momenta;
      const double s = partonic_s(momenta);
      const auto [square, residual] = most_accurate(
          loop_momenta(process(), momenta), loop_quarks(process().top_mass() / std::sqrt(s)));
      const double value = factor_ * square * integer_power(s, process().mass_dimension() / 2);
      results[i] = {.value = value,
                    .error = value * std::max(residual, kAccuracyFloor),
                    .in_domain = residual < kUnstableAbove};
    }
  }

  // Relabelling identical legs routes the loop momentum differently, and so rounds differently.
  exact::SquaredAmplitude most_accurate(std::vector<Momentum> incoming,
                                        std::span<const exact::Quarks> quarks) const {
    const std::scoped_lock lock(collier_mutex);
    exact::SquaredAmplitude best{std::numeric_limits<double>::quiet_NaN(),
                                 std::numeric_limits<double>::infinity()};
    for (int attempt = 0; attempt < kAttempts && best.ward_residual > kRetryAbove; ++attempt) {
      const auto result = exact::diphoton_amplitude(table_, incoming, quarks);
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

bool is_diphoton(const Process& process) {
  const auto photons = process.find(kPhoton);
  return photons.size() == 2 && photons[0] >= kIncoming && process.legs() <= exact::kMaxVertices &&
         process.find(kGluon).size() + 2 == process.legs();
}

bool has_exact_provider(const Process& process) {
  return is_diphoton(process) && has_module("collier");
}

std::shared_ptr<Provider> exact_provider(const Process& process) {
  if (!is_diphoton(process)) {
    throw Error(
        std::format("there is no built-in amplitude for {}, only for g g -> a a + 0, 1 or 2 gluons",
                    process.legs_str()));
  }
  if (!has_module("collier")) {
    throw Error(
        "the exact amplitude needs COLLIER: install conda-forge's collier and fortran-compiler, "
        "then rebuild ampnn");
  }
  return std::make_shared<ExactProvider>(process);
}

}  // namespace ampnn
