#include "blha/constants.hpp"

#include <array>
#include <cmath>
#include <format>

namespace ampnn::blha {

std::optional<std::string> constant_name(const std::string& key) {
  struct Particle {
    const char *name, *letter;
    int code;
  };
  if (key.starts_with("mass(") || key.starts_with("width(") || key == "yuk(6)") return key;
  if (key == "sw2" || key == "sin_th_2") return "sw2";
  for (const auto& [name, letter, code] : std::to_array<Particle>(
           {{"bottom", "b", 5}, {"top", "t", 6}, {"z", "z", 23}, {"w", "w", 24}, {"h", "h", 25}})) {
    for (const char* quantity : {"mass", "width"}) {
      if (key == std::format("{}_{}", name, quantity) ||
          key == std::format("{}{}", quantity[0], letter)) {
        return std::format("{}({})", quantity, code);
      }
    }
  }
  return std::nullopt;
}

void check_constants(const Constants& constants, const Provider& provider) {
  const Description& served = provider.description();
  for (int code = 1; code <= served.light_flavours; ++code) {
    const auto mass = constants.find(std::format("mass({})", code));
    if (mass != constants.end() && mass->second != 0) {
      throw Error(std::format("quark {} has a mass of {} GeV, but '{}' holds for {}", code,
                              mass->second, served.name, provider.loop_content()));
    }
  }
  const auto check = [&](const std::string& key, double own, double tolerance) {
    const auto set = constants.find(key);
    if (set == constants.end() || std::abs(set->second - own) <= tolerance * own) return;
    throw Error(
        std::format("{} is {:g}, but '{}' holds for {:g}", key, set->second, served.name, own));
  };
  const auto own = provider.process().blha_constants();
  for (const auto& [key, value] : own) check(key, value, 1e-6);
  if (own.contains("mass(25)")) check("yuk(6)", own.at("mass(6)"), 1e-6);
  // The tolerance admits the real part of a complex mixing angle.
  if (own.contains("mass(24)")) {
    check("sw2", 1 - std::pow(own.at("mass(24)") / own.at("mass(23)"), 2), 1e-3);
  }
}

Process with_constants(const Process& process, const Constants& constants) {
  Process::Constants values = process.constants();
  for (auto& [name, value] : values) {
    const auto stated = constants.find(constant_name(name).value_or(""));
    if (stated != constants.end()) value = stated->second;
  }
  const bool keeps_own = process.states_constants() || values == process.constants();
  return keeps_own ? process : process.with_constants(values);
}

}  // namespace ampnn::blha
