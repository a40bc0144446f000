#pragma once

#include <map>
#include <optional>
#include <string>

#include "ampnn/provider.hpp"

// What cannot be factored out of an amplitude, as a BLHA caller states it.
namespace ampnn::blha {

// By the names of OLP_SetParameter, such as "mass(23)".
using Constants = std::map<std::string, double>;

// That name, from any spelling in lower case: its own, an order's "z_mass", or OLP_Option's "mz".
std::optional<std::string> constant_name(const std::string& key);

// Throws Error unless the provider holds for the constants.
void check_constants(const Constants& constants, const Provider& provider);

// With the caller's constants in place of its defaults, unless it states its own.
Process with_constants(const Process& process, const Constants& constants);

}  // namespace ampnn::blha
