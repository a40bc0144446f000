#include "core/particles.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "core/text.hpp"

namespace ampnn {
namespace {

struct Species {
  int code;
  std::string_view name, antiname;
  int charge_in_thirds;
};

// MadGraph's names, then other spellings.
constexpr auto kSpecies = std::to_array<Species>({
    {1, "d", "d~", -1},     {2, "u", "u~", 2},    {3, "s", "s~", -1},     {4, "c", "c~", 2},
    {5, "b", "b~", -1},     {6, "t", "t~", 2},    {11, "e-", "e+", -3},   {12, "ve", "ve~", 0},
    {13, "mu-", "mu+", -3}, {14, "vm", "vm~", 0}, {15, "ta-", "ta+", -3}, {16, "vt", "vt~", 0},
    {21, "g", "", 0},       {22, "a", "", 0},     {23, "Z", "", 0},       {24, "W+", "W-", 3},
    {25, "H", "", 0},       {21, "gluon", "", 0}, {22, "gamma", "", 0},   {22, "photon", "", 0},
    {25, "higgs", "", 0},
});

const Species& species(int code) {
  return *std::ranges::find(kSpecies, std::abs(code), &Species::code);
}

}  // namespace

int charge_in_thirds(int code) { return (code < 0 ? -1 : 1) * species(code).charge_in_thirds; }

int colour_states(int code) {
  if (code == kGluon) return 8;
  return is_quark(code) ? 3 : 1;
}

int helicity_states(int code) { return is_lepton(code) && charge_in_thirds(code) == 0 ? 1 : 2; }

std::optional<int> parse_particle(const std::string& text) {
  const auto is = [&](std::string_view name, int code) {
    return !name.empty() && (lower(text) == lower(name) || text == std::to_string(code));
  };
  for (const Species& known : kSpecies) {
    if (is(known.name, known.code)) return known.code;
    if (is(known.antiname, -known.code)) return -known.code;
  }
  return std::nullopt;
}

std::string particle_name(int code) {
  return std::string(code < 0 ? species(code).antiname : species(code).name);
}

}  // namespace ampnn
