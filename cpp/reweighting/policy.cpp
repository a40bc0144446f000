#include "reweighting/policy.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <ranges>

#include "core/text.hpp"

namespace ampnn::reweighting {
namespace {

// With p = error / kStep, an evaluated event's weight changes by kStep for each sigma it is off.
constexpr double kStep = 0.05;
constexpr double kLeastProbability = 0.01;
constexpr double kUncalibratedError = 0.15;

struct Spelling {
  std::string_view name;
  const char* usage;
  Policy::Kind kind;
  bool has_threshold;
  std::size_t least_numbers, most_numbers;
};
constexpr auto kSpellings = std::to_array<Spelling>({
    {"sampled", "sampled", Policy::Kind::kSampled, false, 0, 0},
    {"all", "all", Policy::Kind::kAll, false, 0, 0},
    {"off", "off", Policy::Kind::kOff, false, 0, 0},
    {"random", "random FRACTION", Policy::Kind::kRandom, false, 1, 1},
    {"divergent", "divergent Y_P [FRACTION]", Policy::Kind::kDivergent, true, 1, 2},
    {"outside", "outside [FRACTION]", Policy::Kind::kOutside, false, 0, 1},
    {"uncertain", "uncertain ERROR [FRACTION]", Policy::Kind::kUncertain, true, 1, 2},
});

}  // namespace

Policy::Policy(std::string_view text) {
  std::string spaced = lower(text);
  std::ranges::replace(spaced, ':', ' ');
  const auto fields = words(spaced);
  const auto* spelling =
      std::ranges::find(kSpellings, fields.empty() ? "" : fields[0], &Spelling::name);
  if (spelling == kSpellings.end()) {
    const auto usages = kSpellings | std::views::transform(&Spelling::usage);
    throw Error(std::format("the policy '{}' is not one of {}", text, join(usages)));
  }
  kind = spelling->kind;
  name = fields[0];
  const std::size_t numbers = fields.size() - 1;
  bool is_valid = numbers >= spelling->least_numbers && numbers <= spelling->most_numbers;
  for (std::size_t i = 1; i <= numbers; ++i) {
    const double number = parse_number<double>(fields[i]).value_or(0);
    is_valid &= number > 0 && number <= 1;
    (i == 1 && spelling->has_threshold ? threshold : fraction) = number;
    name += std::format(" {}", number);
  }
  if (!is_valid) {
    throw Error(
        std::format("the policy '{}' must read '{}'{}", text, spelling->usage,
                    spelling->most_numbers > 0 ? ", with numbers above 0 and up to 1" : ""));
  }
}

double assumed_error(const Description& model, double stated) {
  return model.is_calibrated ? stated : std::max(stated, kUncalibratedError);
}

double sampling_probability(double error) {
  return std::clamp(error / kStep, kLeastProbability, 1.0);
}

}  // namespace ampnn::reweighting
