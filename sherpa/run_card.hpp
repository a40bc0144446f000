#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "ampnn/error.hpp"
#include "reweighting/policy.hpp"

namespace ampnn::sherpa {

// Ends the run with this one message, and with neither a stack trace nor a crash folder.
[[noreturn]] void stop(const std::string& cause);

// Returns what `action` returns, or stops the run for its Error.
template <typename Action>
auto stopping(const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    stop(error.what());
  }
}

// The NN_* settings of the run card and the command line. An unknown one stops the run.
struct Settings {
  Settings();

  std::vector<std::string> models;        // NN_MODEL
  std::string exact;                      // NN_EXACT
  std::string engine = "eigen";           // NN_ENGINE
  std::optional<bool> top_loop;           // NN_TOP_LOOP
  reweighting::Policy policy{"sampled"};  // NN_REWEIGHT
  bool states_policy = false;
  bool audit = true;             // NN_AUDIT
  bool named_weights = false;    // HEPMC_USE_NAMED_WEIGHTS
  bool exact_weight = false;     // NN_EXACT_WEIGHT
  bool replica_weights = false;  // NN_REPLICA_WEIGHTS
  bool states_replica_weights = false;
  std::size_t record = 0;  // NN_RECORD: how many points to write down
};

// Everything in the card, in the files that it names and on the command line that can change an
// integration, as text. `selector_file` is a process's own, or empty.
std::string physics_settings(const std::string& selector_file);

// Adds NNProvider to USERHOOK, keeping the user's own hooks.
void request_hook();

}  // namespace ampnn::sherpa
