#include "run_card.hpp"

#include <map>
#include <regex>

#include "ATOOLS/Org/Data_Reader.H"
#include "ATOOLS/Org/Exception.H"
#include "ATOOLS/Org/Run_Parameter.H"
#include "core/text.hpp"

namespace ampnn::sherpa {
namespace {

using Statement = std::vector<std::string>;

// Comments are dropped and tags replaced. With no file: the run block, then the command line.
std::vector<Statement> statements(const std::string& file = "") {
  ATOOLS::Data_Reader reader(" ", ";", "#", "=");
  reader.AddWordSeparator("\t");
  if (file.empty()) reader.AddComment("!");
  reader.SetAddCommandLine(file.empty());
  reader.SetInputFile(file);
  std::vector<Statement> result;
  reader.MatrixFromFile(result, "");
  for (Statement& statement : result) {
    std::erase_if(statement, [](const std::string& word) { return word == "(run){"; });
  }
  std::erase_if(result, [](const Statement& statement) { return statement.empty(); });
  return result;
}

// As in Sherpa, the last mention of a key counts.
std::map<std::string, Statement> run_settings() {
  std::map<std::string, Statement> settings;
  for (const Statement& statement : statements()) {
    settings[statement[0]].assign(statement.begin() + 1, statement.end());
  }
  return settings;
}

std::size_t parse_count(const std::string& key, const Statement& values) {
  const auto count = values.size() == 1 ? parse_number<std::size_t>(values[0]) : std::nullopt;
  if (!count) stop(key + " must be a whole number");
  return *count;
}

bool parse_switch(const std::string& key, const Statement& values) {
  if (values != Statement{"0"} && values != Statement{"1"}) stop(key + " must be 0 or 1");
  return values[0] == "1";
}

reweighting::Policy parse_policy(const Statement& values) {
  std::string text;
  for (const std::string& value : values) text += (text.empty() ? "" : " ") + value;
  try {
    return reweighting::Policy(text);
  } catch (const Error& error) {
    stop(std::string("NN_REWEIGHT: ") + error.what());
  }
}

// The providers count through their identities, and a tag through the places that use it.
bool affects_integration(const std::string& key) {
  static const std::regex kOthers(
      "EVENTS|RANDOM_SEED[1-4]?|EVENT_(OUTPUT|FILE_PATH|DISPLAY_INTERVAL|GENERATION_MODE|SEED_.*)|"
      "(EVT_|FUNCTION_|LOG_|ANALYSIS_)?OUTPUT(_.*)?|LOG_FILE|BATCH_MODE|PRETTY_PRINT|FILE_SIZE|"
      "TIMEOUT|ANALYSIS|HEPMC_.*|LHEF_.*|(SCALE_|PDF_)?VARIATIONS|USERHOOK|RESULT_DIRECTORY|"
      "RUNDATA|NN_(MODEL|ENGINE|EXACT|EXACT_WEIGHT|REPLICA_WEIGHTS|REWEIGHT|AUDIT)|.*:");
  return !std::regex_match(key, kOthers);
}

std::string without_section(const std::string& file) { return file.substr(0, file.find('|')); }

}  // namespace

void stop(const std::string& cause) {
  throw ATOOLS::Exception(ATOOLS::ex::missing_input, cause, "ampnn", "NNProvider");
}

Settings::Settings() {
  auto settings = run_settings();
  // Sherpa refuses to write variations to HepMC without their names.
  const Statement& named = settings["HEPMC_USE_NAMED_WEIGHTS"];
  replica_weights = named_weights = !named.empty() && named[0] == "1";
  for (const auto& [key, values] : settings) {
    if (key == "NN_MODEL") {
      if (values.empty()) stop("NN_MODEL needs a model's name or path");
      models = values;
    } else if (key == "NN_EXACT") {
      if (values.size() != 1) stop("NN_EXACT needs one provider, with no space in its path");
      exact = values[0];
    } else if (key == "NN_ENGINE") {
      if (values.size() != 1) stop("NN_ENGINE needs one of eigen, onnx and cuda");
      engine = values[0];
    } else if (key == "NN_TOP_LOOP") {
      top_loop = parse_switch(key, values);
    } else if (key == "NN_REWEIGHT") {
      policy = parse_policy(values);
      states_policy = true;
    } else if (key == "NN_AUDIT") {
      audit = parse_switch(key, values);
    } else if (key == "NN_EXACT_WEIGHT") {
      exact_weight = parse_switch(key, values);
    } else if (key == "NN_REPLICA_WEIGHTS") {
      states_replica_weights = replica_weights = parse_switch(key, values);
      if (replica_weights && !named_weights) stop(key + " needs HEPMC_USE_NAMED_WEIGHTS 1");
    } else if (key == "NN_RECORD") {
      record = parse_count(key, values);
    } else if (lower(key).starts_with("nn_")) {
      stop("unknown setting " + key +
           "; the settings are NN_MODEL, NN_ENGINE, NN_EXACT, NN_TOP_LOOP, NN_REWEIGHT, NN_AUDIT, "
           "NN_EXACT_WEIGHT, NN_REPLICA_WEIGHTS and NN_RECORD");
    }
  }
}

std::string physics_settings(const std::string& selector_file) {
  std::string text;
  const auto add = [&](const std::string& key, const Statement& values) {
    if (!affects_integration(key)) return;
    text += key;
    for (const std::string& value : values) text += " " + value;
    text += "\n";
  };
  std::vector<std::string> files = {ATOOLS::rpa->gen.Variable("RUN_DATA_FILE"), selector_file};
  for (const auto& [key, values] : run_settings()) {
    add(key, values);
    if (affects_integration(key) && (key.ends_with("FILE") || key.ends_with("_CARD"))) {
      files.insert(files.end(), values.begin(), values.end());
    }
  }
  for (const std::string& file : files) {
    if (without_section(file).empty()) continue;
    for (const Statement& statement : statements(without_section(file))) {
      add(statement[0], {statement.begin() + 1, statement.end()});
    }
  }
  return text;
}

void request_hook() {
  const Statement hooks = run_settings()["USERHOOK"];
  const std::string present = hooks.empty() ? "None" : hooks[0];
  if (present.find("NNProvider") == std::string::npos) {
    // Sherpa cuts the setting at its first comma, unless the list arrives through a tag.
    ATOOLS::Read_Write_Base::AddGlobalTag("AMPNN_HOOKS", present + ",NNProvider");
    ATOOLS::Read_Write_Base::AddCommandLine("USERHOOK = AMPNN_HOOKS; ");
  }
}

}  // namespace ampnn::sherpa
