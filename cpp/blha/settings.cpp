#include "blha/settings.hpp"

#include <algorithm>
#include <format>
#include <set>
#include <utility>

#include "core/text.hpp"

namespace ampnn::blha {
namespace {

// The first word in lower case, and the rest as it stands.
std::pair<std::string, std::string_view> split_keyword(std::string_view line) {
  const auto end = std::min(line.find_first_of(" \t"), line.size());
  return {lower(line.substr(0, end)), trim(line.substr(end))};
}

void require_one_of(const std::string& value, const std::set<std::string>& supported) {
  if (supported.contains(value)) return;
  throw Error(std::format("unsupported value; ampnn supports {}", join(supported)));
}

bool parse_switch(const std::string& value) {
  require_one_of(value, {"yes", "no", "true", "false", "1", "0"});
  return value == "yes" || value == "true" || value == "1";
}

int parse_integer(const std::string& value) {
  const auto number = parse_number<int>(value);
  if (!number) throw Error("expected a whole number");
  return *number;
}

// Keywords that change nothing for a finite, loop-induced amplitude.
bool check_neutral(const std::string& key, const std::string& value) {
  static const std::set<std::string> kAnyValue = {
      "accuracytarget",  "precision",          "debugunstable",  "massiveparticlescheme",
      "widthscheme",     "njetreturnaccuracy", "njetprintstats", "njettype",
      "njetrenormalize", "njetmultiprec"};
  if (key == "interfaceversion") {
    require_one_of(value, {"blha1", "blha2"});
  } else if (key == "model") {
    require_one_of(value, {"sm", "smdiag"});
  } else if (key == "correctiontype") {
    require_one_of(value, {"qcd"});
  } else if (key == "irregularisation") {
    require_one_of(value, {"cdr", "dred", "fdh", "thv"});
  } else if (key == "irsubtractionmethod") {
    require_one_of(value, {"none"});
  } else if (key == "njetomit16pisq" || key == "subdividesubprocess") {
    if (parse_switch(value)) throw Error("ampnn supports only 'no'");
  } else if (key == "operationmode") {
    throw Error("ampnn's values always include all couplings");
  } else {
    return kAnyValue.contains(key);
  }
  return true;
}

void check_ordered(const char* quantity, std::optional<int> ordered, int actual) {
  if (ordered && *ordered != actual) {
    throw Error(std::format("{} is ordered as {}, but must be {}", quantity, *ordered, actual));
  }
}

}  // namespace

void Settings::apply(std::string_view line) {
  auto [key, rest] = split_keyword(line);
  if (key == "extra") std::tie(key, rest) = split_keyword(rest);
  if (key == "couplingpower") {
    std::tie(key, rest) = split_keyword(rest);
    require_one_of(key, {"qcd", "qed"});
    key = key == "qcd" ? "alphaspower" : "alphapower";
  }
  const std::string value = lower(rest);
  if (key == "ampnnmodel") {
    if (rest.empty()) throw Error("expected a model's name or path");
    options_.model = rest;
  } else if (key == "ampnnexact") {
    if (rest.empty()) throw Error("expected an exact provider");
    options_.exact = rest;
  } else if (key == "answerfile") {
    answer_file_ = rest;
  } else if (key == "amplitudetype") {
    require_one_of(value, {"loopinduced", "loopsq"});
    njet_dialect_ = value == "loopsq";
    options_.layout = njet_dialect_ ? kNJetLayout : Layout{};
  } else if (key == "ewscheme") {
    options_.needs_alpha = value != "alpha0" && value != "olpdefined";
  } else if (key == "modelfile") {
    options_.needs_alpha = true;
  } else if (key == "alphaspower") {
    alpha_s_power_ = parse_integer(value);
  } else if (key == "alphapower") {
    alpha_power_ = parse_integer(value);
  } else if (key == "njetnf") {
    light_flavours_ = parse_integer(value);
  } else if (key == "massiveparticles") {
    for (const auto& code : words(value)) {
      if (std::abs(parse_integer(code)) <= 5) throw Error("the quarks in the loop are massless");
    }
  } else if (!apply_normalisation(key, value) && !check_neutral(key, value)) {
    throw Error("unknown keyword");
  }
}

bool Settings::apply_normalisation(const std::string& key, const std::string& value) {
  if (key == "matrixelementsquaretype") {
    require_one_of(value, {"chsummed", "chaveraged", "chaveragedsymmetrized"});
    options_.normalisation = value == "chsummed" ? kSummed : Normalisation{};
  } else if (key == "helavginitial") {
    options_.normalisation.helicity_average = parse_switch(value);
  } else if (key == "colavginitial") {
    options_.normalisation.colour_average = parse_switch(value);
  } else if (key == "mcsymmetrizefinal") {
    options_.normalisation.symmetry_factor = parse_switch(value);
  } else {
    return false;
  }
  return true;
}

std::shared_ptr<const Subprocess> Settings::make_subprocess(const Process& process) const {
  // With `loopsq`, NJet counts the power of alpha_s as if there were a tree amplitude.
  check_ordered("the power of alpha_s", alpha_s_power_,
                process.alpha_s_power() - (njet_dialect_ ? 2 : 0));
  check_ordered("the power of alpha", alpha_power_, process.alpha_power());
  auto subprocess = std::make_shared<const Subprocess>(process, options_);
  check_ordered("NJetNf", light_flavours_, subprocess->provider().description().light_flavours);
  return subprocess;
}

}  // namespace ampnn::blha
