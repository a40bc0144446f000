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

// Keywords that change nothing.
bool check_neutral(const std::string& key, const std::string& value) {
  static const std::set<std::string> kAnyValue = {
      "accuracytarget",  "precision",          "debugunstable",      "massiveparticlescheme",
      "widthscheme",     "njetreturnaccuracy", "njetprintstats",     "njettype",
      "njetrenormalize", "njetmultiprec",      "resonancetreatment", "successivemultiplicities"};
  if (key == "interfaceversion") {
    require_one_of(value, {"blha1", "blha2"});
  } else if (key == "model") {
    require_one_of(value, {"sm", "smdiag"});
  } else if (key == "correctiontype") {
    require_one_of(value, {"qcd"});
  } else if (key == "irsubtractionmethod") {
    require_one_of(value, {"none"});
  } else if (key == "njetomit16pisq" || key == "subdividesubprocess") {
    if (parse_switch(value)) throw Error("ampnn supports only 'no'");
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
  if (key == "amplitudetype") {
    require_one_of(value, {"loop", "loopinduced", "loopsq"});
    amplitude_type_ = value;
    options_.layout = value == "loopsq" ? kNJetLayout : Layout{};
  } else if (key == "irregularisation") {
    require_one_of(value, {"cdr", "dred", "fdh", "thv"});
    options_.is_dimensionally_reduced = value == "dred" || value == "fdh";
  } else if (key == "operationmode") {
    require_one_of(value, {"couplingsstrippedoff"});
    options_.strips_couplings = true;
  } else if (key == "ewscheme" || key == "ewrenormalisationscheme") {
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
      const int particle = parse_integer(code);
      if (particle >= -5 && particle <= 5) throw Error("the quarks in the loop are massless");
    }
  } else if (const auto name = constant_name(key)) {
    const auto number = parse_number<double>(value);
    if (!number) throw Error("expected a number");
    options_.constants[*name] = *number;
  } else if (!apply_extra(key, rest) && !apply_normalisation(key, value) &&
             !check_neutral(key, value)) {
    throw Error("unknown keyword");
  }
}

bool Settings::apply_extra(const std::string& key, std::string_view rest) {
  if (key == "ampnnmodel") {
    if (rest.empty()) throw Error("expected a model's name or path");
    options_.model = rest;
  } else if (key == "ampnnexact") {
    if (rest.empty()) throw Error("expected an exact provider");
    options_.exact = rest;
  } else if (key == "ampnnengine") {
    options_.engine = parse_engine(rest);
  } else if (key == "ampnnreweight") {
    options_.policy = reweighting::Policy(rest);
  } else if (key == "ampnnaudit") {
    options_.audit = parse_switch(lower(rest));
  } else if (key == "answerfile") {
    answer_file_ = rest;
  } else {
    return false;
  }
  return true;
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
  const bool is_virtual = !process.is_loop_induced();
  if (!amplitude_type_.empty() && is_virtual != (amplitude_type_ == "loop")) {
    throw Error(is_virtual ? "it has a tree amplitude, so it is not loop-induced: order it with "
                             "AmplitudeType Loop"
                           : "it has no tree amplitude: order it with AmplitudeType LoopInduced");
  }
  if (!is_virtual && options_.strips_couplings) {
    throw Error("a loop-induced value always includes all couplings, whatever the OperationMode");
  }
  if (!is_virtual && options_.policy.kind != reweighting::Policy::Kind::kOff) {
    throw Error("AmpnnReweight is for virtual corrections");
  }
  // With `loopsq`, NJet counts the power of alpha_s as if there were a tree amplitude.
  check_ordered("the power of alpha_s", alpha_s_power_,
                process.alpha_s_power() - (amplitude_type_ == "loopsq" ? 2 : 0));
  check_ordered("the power of alpha", alpha_power_, process.alpha_power());
  auto subprocess = std::make_shared<const Subprocess>(process, options_);
  check_ordered("NJetNf", light_flavours_, subprocess->provider().description().light_flavours);
  return subprocess;
}

}  // namespace ampnn::blha
