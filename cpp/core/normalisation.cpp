#include "core/normalisation.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <map>
#include <utility>
#include <vector>

#include "ampnn/momentum.hpp"
#include "core/particles.hpp"

namespace ampnn {
namespace {

constexpr double kTolerance = 1e-3;

double divisor(const Process& process, Normalisation normalisation) {
  double result = 1;
  std::map<int, int> seen;
  for (std::size_t leg = 0; leg < process.legs(); ++leg) {
    const int code = process.codes()[leg];
    if (leg < kIncoming) {
      if (normalisation.helicity_average) result *= helicity_states(code);
      if (normalisation.colour_average) result *= colour_states(code);
    } else if (normalisation.symmetry_factor) {
      result *= ++seen[code];
    }
  }
  return result;
}

bool is_close(double a, double b) { return std::abs(a / b - 1) <= kTolerance; }

// Each factor by which a convention can exceed ours, with what it lacks. The likeliest come first.
std::vector<std::pair<double, std::string>> known_ratios(const Process& process) {
  const auto without = [&](Normalisation theirs) { return conversion_factor(process, {}, theirs); };
  const double symmetry = without({.symmetry_factor = false});
  double photons = 1;
  for (std::size_t n = process.find(kPhoton).size(); n > 1; --n) photons *= static_cast<double>(n);
  using Choices = std::vector<std::pair<double, std::string>>;
  const Choices averages = {{1, ""},
                            {without({false, false, true}), "the spin and colour averages"},
                            {without({.helicity_average = false}), "the spin average"},
                            {without({.colour_average = false}), "the colour average"}};
  const Choices symmetries = {
      {1, ""}, {symmetry, "the symmetry factor"}, {photons, "the photons' symmetry factor"}};
  Choices known;
  for (const auto& [a, first] : averages) {
    for (const auto& [b, second] : symmetries) {
      const char* link = first.empty() || second.empty() ? "" : " and ";
      known.emplace_back(a * b, std::format("{}{}{}", first, link, second));
    }
  }
  return known;
}

}  // namespace

double conversion_factor(const Process& process, Normalisation from, Normalisation to) {
  return divisor(process, from) / divisor(process, to);
}

Comparison::Comparison(const Process& process, std::span<const double> ratios) {
  std::vector sorted(ratios.begin(), ratios.end());
  std::ranges::sort(sorted);
  const double typical = sorted.at(sorted.size() / 2);
  const auto close = std::ranges::count_if(sorted, [&](double r) { return is_close(r, typical); });
  is_constant = 3 * close >= 2 * std::ssize(sorted);
  text = (is_constant ? std::format("{:.6g}", typical)
                      : std::format("{:.4g} to {:.4g}", sorted.front(), sorted.back())) +
         " times the built-in amplitude";
  for (const auto& [ratio, lacking] : known_ratios(process)) {
    if (!is_constant || !is_close(typical, ratio)) continue;
    factor = 1 / ratio;
    if (!lacking.empty()) text += ", as if they lacked " + lacking;
    break;
  }
}

}  // namespace ampnn
