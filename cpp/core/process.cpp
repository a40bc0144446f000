#include "ampnn/process.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <numeric>
#include <ranges>

#include "ampnn/error.hpp"
#include "ampnn/momentum.hpp"
#include "core/particles.hpp"
#include "core/text.hpp"

namespace ampnn {
namespace {

struct Constant {
  const char* name;
  int code;
  double standard;  // in GeV: MadGraph's default, but for the Higgs width, which is Sherpa's

  bool is_mass() const { return name[0] == 'm'; }
};
constexpr auto kConstants = std::to_array<Constant>({{"mt", kTop, 173},
                                                     {"mz", kZ, 91.188},
                                                     {"mw", kW, 80.419},
                                                     {"mh", kHiggs, 125},
                                                     {"wz", kZ, 2.441404},
                                                     {"ww", kW, 2.0476},
                                                     {"wh", kHiggs, 0.00407}});

bool is_massive(int code) { return std::abs(code) == kTop || std::abs(code) > kPhoton; }

std::vector<int> parse_legs(std::string_view text) {
  const auto arrow = text.find('>');
  if (arrow == std::string_view::npos) throw Error("expected an arrow, as in 'g g -> a a g'");
  auto incoming = text.substr(0, arrow);
  if (incoming.ends_with('-')) incoming.remove_suffix(1);
  auto names = words(incoming);
  if (names.size() != kIncoming) {
    throw Error("expected two incoming particles, separated by a space");
  }
  std::ranges::copy(words(text.substr(arrow + 1)), std::back_inserter(names));
  if (names.size() < 4 || names.size() > kMaxLegs) {
    throw Error(std::format("expected 2 to {} outgoing particles, separated by spaces",
                            kMaxLegs - kIncoming));
  }
  std::vector<int> codes;
  for (const auto& name : names) {
    const auto code = parse_particle(name);
    if (!code) throw Error(std::format("'{}' is not a particle such as g, a, H, d~ or 21", name));
    codes.push_back(*code);
  }
  return codes;
}

void check_legs(const std::vector<int>& codes) {
  if (is_massive(codes[0]) || is_massive(codes[1])) {
    throw Error("the incoming legs must be massless");
  }
  if (std::ranges::count_if(codes, is_coloured) < 2) {
    throw Error("it needs at least two quarks or gluons");
  }
  int charge = 0;
  int quarks = 0;
  int leptons = 0;
  for (std::size_t leg = 0; leg < codes.size(); ++leg) {
    const int side = leg < kIncoming ? 1 : -1;
    const int number = codes[leg] > 0 ? side : -side;
    charge += side * charge_in_thirds(codes[leg]);
    if (is_quark(codes[leg])) quarks += number;
    if (is_lepton(codes[leg])) leptons += number;
  }
  if (charge != 0 || quarks != 0 || leptons != 0) {
    throw Error("it does not conserve charge, quark number or lepton number");
  }
}

// At tree level, colourless legs hang on a quark line, and Higgs bosons do not on a massless one.
bool lacks_tree(const std::vector<int>& codes) {
  const auto has = [&](auto is_wanted) { return std::ranges::any_of(codes, is_wanted); };
  if (std::ranges::all_of(codes, is_coloured)) return false;
  if (!has(is_quark)) return true;
  return !has([](int code) { return !is_parton(code) && code != kHiggs; });
}

bool annihilates(const std::vector<int>& codes) {
  const auto outgoing = std::span(codes).subspan(kIncoming);
  const auto is_paired = [&](int code) {
    return code == kGluon ||
           std::ranges::count(outgoing, code) == std::ranges::count(outgoing, -code);
  };
  return is_lepton(codes[0]) && charge_in_thirds(codes[0]) != 0 && codes[1] == -codes[0] &&
         std::ranges::all_of(outgoing, is_parton) && std::ranges::all_of(outgoing, is_paired) &&
         std::ranges::any_of(outgoing, is_quark);
}

// Only leptons can put an inner particle on its shell, and so need widths. An annihilation has the
// W mass only through the mixing angle, and no Higgs boson.
Process::Constants standard_constants(const std::vector<int>& codes, bool is_loop_induced) {
  const bool has_leptons = std::ranges::any_of(codes, is_lepton);
  const bool is_weak = has_leptons || std::ranges::any_of(codes, is_massive);
  Process::Constants constants;
  for (const Constant& constant : kConstants) {
    const bool is_needed = constant.is_mass() ? is_weak : has_leptons;
    if (is_needed || (constant.code == kTop && !is_loop_induced)) {
      constants[constant.name] = constant.standard;
    }
  }
  if (annihilates(codes)) {
    for (const char* name : {"mh", "wh", "ww"}) constants.erase(name);
  }
  return constants;
}

void parse_constants(std::string_view bracket, Process::Constants& constants) {
  if (!bracket.ends_with(']')) throw Error("expected a closing bracket at its end");
  std::string text = lower(bracket.substr(1, bracket.size() - 2));
  std::ranges::replace_if(text, [](char c) { return c == ',' || c == '='; }, ' ');
  const auto fields = words(text);
  for (auto field = fields.begin(); field != fields.end(); ++field) {
    const std::string& name = *field;
    if (name == "top") {
      constants.try_emplace("mt", kConstants[0].standard);
      continue;
    }
    if (name != "mt" && !constants.contains(name)) {
      throw Error(
          std::format("'{}' is not one of its constants, which are {}", name,
                      constants.empty() ? "top or mt" : join(constants | std::views::keys)));
    }
    const double value = ++field == fields.end() ? 0 : parse_number<double>(*field).value_or(0);
    if (!std::isfinite(value) || value <= 0) {
      throw Error(std::format("{0} needs a positive number in GeV, as in [{0}=100]", name));
    }
    constants[name] = value;
  }
  if (constants.contains("mw") && constants["mw"] >= constants["mz"]) {
    throw Error("mw must be below mz");
  }
}

std::string constants_str(const Process::Constants& constants) {
  std::string text;
  for (const auto& [name, value] : constants) {
    text += std::format("{}{}={}", text.empty() ? " [" : " ", name, value);
  }
  return text.empty() ? text : text + "]";
}

template <typename Spell>
std::string spelt(const std::vector<int>& codes, const Spell& spell) {
  std::string text = spell(codes[0]) + " " + spell(codes[1]) + " ->";
  for (const int code : std::span(codes).subspan(kIncoming)) text += " " + spell(code);
  return text;
}

template <typename Predicate>
std::vector<std::size_t> positions(const std::vector<int>& codes, const Predicate& is_wanted) {
  std::vector<std::size_t> found;
  for (std::size_t leg = 0; leg < codes.size(); ++leg) {
    if (is_wanted(codes[leg])) found.push_back(leg);
  }
  return found;
}

}  // namespace

Process::Process(std::string_view text) try {
  const auto bracket = text.find('[');
  codes_ = parse_legs(text.substr(0, bracket));
  check_legs(codes_);
  is_loop_induced_ = lacks_tree(codes_);
  is_annihilation_ = annihilates(codes_);
  const auto coloured = static_cast<int>(std::ranges::count_if(codes_, is_coloured));
  alpha_s_power_ = is_loop_induced_ ? coloured : coloured - 2;
  alpha_power_ = static_cast<int>(legs()) - coloured;

  constants_ = standard_constants(codes_, is_loop_induced_);
  states_constants_ = bracket != std::string_view::npos;
  if (states_constants_) parse_constants(trim(text.substr(bracket)), constants_);
  for (const int code : codes_) {
    const auto* mass = std::ranges::find(kConstants, std::abs(code), &Constant::code);
    masses_.push_back(is_massive(code) ? constants_.at(mass->name) : 0);
  }
} catch (const Error& error) {
  throw Error(std::format("process '{}': {}", trim(text), error.what()));
}

std::vector<std::size_t> Process::find(int code) const {
  return positions(codes_, [&](int other) { return other == code; });
}

std::vector<std::size_t> Process::partons() const { return positions(codes_, is_parton); }

std::vector<std::size_t> Process::sorted_outgoing() const {
  std::vector<std::size_t> order(legs() - kIncoming);
  std::iota(order.begin(), order.end(), kIncoming);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t leg) { return codes_[leg]; });
  return order;
}

void Process::require_learnable() const {
  if (is_loop_induced_ || is_annihilation_) return;
  throw Error(
      std::format("{} has a tree amplitude, so it is not loop-induced; ampnn has models of virtual "
                  "corrections only for e+ e- -> massless partons",
                  legs_str()));
}

Process::Constants Process::blha_constants() const {
  Constants renamed;
  for (const Constant& constant : kConstants) {
    if (!constants_.contains(constant.name)) continue;
    renamed[std::format("{}({})", constant.is_mass() ? "mass" : "width", constant.code)] =
        constants_.at(constant.name);
  }
  return renamed;
}

double Process::top_mass() const { return constants_.contains("mt") ? constants_.at("mt") : 0; }

Process Process::with_constants(const Constants& constants) const {
  return Process(legs_str() + constants_str(constants));
}

Process Process::with_lightest_flavours() const {
  Process lightest = *this;
  if (!is_annihilation_) return lightest;
  for (int& code : lightest.codes_) {
    if (code == kGluon) continue;
    int flavour = is_lepton(code) ? 11 : 2 - std::abs(code) % 2;
    for (int lighter = flavour; is_quark(code) && lighter < std::abs(code); lighter += 2) {
      if (!find(lighter).empty()) flavour += 2;
    }
    code = code > 0 ? flavour : -flavour;
  }
  return lightest;
}

bool Process::is_equivalent(const Process& other) const {
  return std::ranges::is_permutation(std::span(codes_).first(kIncoming),
                                     std::span(other.codes_).first(kIncoming)) &&
         std::ranges::is_permutation(codes_, other.codes_);
}

std::string Process::legs_str() const {
  return spelt(codes_, [](int code) { return std::to_string(code); });
}

std::string Process::str() const { return legs_str() + constants_str(constants_); }

std::string Process::names_str() const { return spelt(codes_, particle_name); }

}  // namespace ampnn
