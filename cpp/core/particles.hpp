#pragma once

#include <cstdlib>
#include <optional>
#include <string>

#include "ampnn/process.hpp"

// The particles of the Standard Model, by PDG code.
namespace ampnn {

constexpr int kZ = 23;
constexpr int kW = 24;
constexpr int kHiggs = 25;

constexpr double kColours = 3;
constexpr double kQuarkCasimir = 4.0 / 3;

constexpr bool is_quark(int code) { return code >= -kTop && code <= kTop; }
constexpr bool is_coloured(int code) { return code == kGluon || is_quark(code); }
inline bool is_parton(int code) { return is_coloured(code) && std::abs(code) != kTop; }
inline bool is_lepton(int code) { return std::abs(code) >= 11 && std::abs(code) <= 16; }

int charge_in_thirds(int code);
int colour_states(int code);
// Of a massless particle.
int helicity_states(int code);

// From a code, or a name such as "g", "e-" or "d~", in any letter case.
std::optional<int> parse_particle(const std::string& text);
std::string particle_name(int code);

}  // namespace ampnn
