#include "ampnn/process.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <numeric>

#include "ampnn/error.hpp"
#include "ampnn/momentum.hpp"
#include "core/text.hpp"

namespace ampnn {
namespace {

std::vector<int> parse_legs(std::string_view text) {
  const auto fail = [&](const std::string& cause) {
    return Error(std::format("process '{}': {}", trim(text), cause));
  };
  const auto arrow = text.find('>');
  if (arrow == std::string_view::npos) throw fail("expected an arrow, as in 'g g -> a a g'");
  auto incoming = text.substr(0, arrow);
  if (incoming.ends_with('-')) incoming.remove_suffix(1);
  auto names = words(incoming);
  if (names.size() != kIncoming)
    throw fail("expected two incoming particles, separated by a space");
  std::ranges::copy(words(text.substr(arrow + 1)), std::back_inserter(names));
  if (names.size() < 4 || names.size() > kMaxLegs) {
    throw fail(std::format("expected 2 to {} outgoing particles, separated by spaces",
                           kMaxLegs - kIncoming));
  }

  static const std::map<std::string, int> kCodes = {
      {"21", kGluon}, {"g", kGluon},      {"gluon", kGluon},  {"22", kPhoton},
      {"a", kPhoton}, {"gamma", kPhoton}, {"photon", kPhoton}};
  std::vector<int> codes;
  for (const auto& name : names) {
    const auto known = kCodes.find(lower(name));
    if (known == kCodes.end()) {
      throw fail(std::format("'{}' is neither a gluon (21, g) nor a photon (22, a)", name));
    }
    codes.push_back(known->second);
  }
  if (codes[0] != kGluon || codes[1] != kGluon) throw fail("the incoming legs must be gluons");
  if (std::ranges::count(codes, kPhoton) == 0) throw fail("with no photon it is not loop-induced");
  return codes;
}

}  // namespace

Process::Process(std::string_view text)
    : codes_(parse_legs(text)),
      alpha_s_power_(static_cast<int>(std::ranges::count(codes_, kGluon))),
      alpha_power_(static_cast<int>(std::ranges::count(codes_, kPhoton))) {}

std::vector<std::size_t> Process::find(int code) const {
  std::vector<std::size_t> found;
  for (std::size_t leg = 0; leg < legs(); ++leg) {
    if (codes_[leg] == code) found.push_back(leg);
  }
  return found;
}

std::vector<std::size_t> Process::sorted_outgoing() const {
  std::vector<std::size_t> order(legs() - kIncoming);
  std::iota(order.begin(), order.end(), kIncoming);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t leg) { return codes_[leg]; });
  return order;
}

bool Process::is_equivalent(const Process& other) const {
  return std::ranges::equal(std::span(codes_).first(kIncoming),
                            std::span(other.codes_).first(kIncoming)) &&
         std::ranges::is_permutation(codes_, other.codes_);
}

std::string Process::str() const {
  std::string text = std::format("{} {} ->", codes_[0], codes_[1]);
  for (std::size_t leg = kIncoming; leg < legs(); ++leg) text += std::format(" {}", codes_[leg]);
  return text;
}

}  // namespace ampnn
