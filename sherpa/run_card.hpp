#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace ampnn::sherpa {

// The NN_* settings of the run card and the command line. An unknown one stops the run.
struct Settings {
  Settings();

  std::vector<std::string> models;  // NN_MODEL
  bool exact_weight = false;        // NN_EXACT_WEIGHT
  bool replica_weights = false;     // NN_REPLICA_WEIGHTS
  std::size_t record = 0;           // NN_RECORD: how many points to write down
};

// Everything in the card, in the files that it names and on the command line that can change an
// integration, as text. `selector_file` is a process's own, or empty.
std::string physics_settings(const std::string& selector_file);

// Adds NNProvider to USERHOOK, keeping the user's own hooks.
void request_hook();

}  // namespace ampnn::sherpa
