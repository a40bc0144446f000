#include "reweighting/record.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>

#include "ampnn/error.hpp"

namespace ampnn::reweighting {
namespace {

constexpr std::array kRunFields = {"Corrected",      "Seed",          "Event",
                                   "CeilingSampled", "CeilingDirect", "ModelHigh",
                                   "ModelLow",       "Value",         "Error"};
constexpr std::array kLegFields = {"Code", "E", "Px", "Py", "Pz"};
constexpr unsigned kHalf = 32;

template <typename Integer>
Integer whole(double number, double lowest, double highest) {
  if (number != std::trunc(number) || number < lowest || number > highest) {
    throw Error("its ampnn record is damaged");
  }
  return static_cast<Integer>(number);
}

}  // namespace

// Rivet takes no weight whose name begins with IRREG for a variation.
std::vector<std::string> Record::names(std::size_t legs) {
  std::vector<std::string> result;
  result.reserve(kRunFields.size() + legs * kLegFields.size());
  for (const char* field : kRunFields) result.push_back(std::format("IRREG__NN{}", field));
  for (std::size_t leg = 1; leg <= legs; ++leg) {
    for (const char* field : kLegFields) result.push_back(std::format("IRREG__NN{}{}", field, leg));
  }
  return result;
}

std::vector<double> Record::numbers(std::size_t legs) const {
  std::vector<double> result = {0,
                                static_cast<double>(seed),
                                static_cast<double>(number),
                                ceilings.sampled,
                                ceilings.direct,
                                static_cast<double>(model >> kHalf),
                                static_cast<double>(static_cast<std::uint32_t>(model)),
                                value,
                                error};
  for (std::size_t leg = 0; leg < codes.size(); ++leg) {
    const Momentum& p = momenta[leg];
    result.insert(result.end(), {static_cast<double>(codes[leg]), p.e, p.x, p.y, p.z});
  }
  result.resize(kRunFields.size() + legs * kLegFields.size());
  return result;
}

Record Record::from_numbers(std::span<const double> numbers) {
  if (numbers.size() < kRunFields.size() ||
      (numbers.size() - kRunFields.size()) % kLegFields.size() != 0 ||
      !std::ranges::all_of(numbers, [](double x) { return std::isfinite(x); })) {
    throw Error("its ampnn record is damaged");
  }
  const auto half = [&](std::size_t i) { return whole<std::uint32_t>(numbers[i], 0, UINT32_MAX); };
  Record record;
  record.seed = half(1);
  record.number = whole<std::uint64_t>(numbers[2], 0, 1e15);
  record.ceilings = {numbers[3], numbers[4]};
  record.model = std::uint64_t{half(5)} << kHalf | half(6);
  record.value = numbers[7];
  record.error = numbers[8];
  for (auto leg = numbers.subspan(kRunFields.size()); !leg.empty() && leg[0] != 0;
       leg = leg.subspan(kLegFields.size())) {
    record.codes.push_back(whole<int>(leg[0], -100, 100));
    record.momenta.push_back({leg[1], leg[2], leg[3], leg[4]});
  }
  return record;
}

}  // namespace ampnn::reweighting
