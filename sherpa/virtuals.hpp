#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "PHASIC++/Process/Process_Info.H"
#include "olp_process.hpp"
#include "run_card.hpp"

namespace ampnn::sherpa {

// The virtual corrections of a run. Comix or Amegic asks for each subprocess's through a getter,
// which finds the one object of this class.
class Virtuals {
 public:
  explicit Virtuals(const Settings& settings);
  Virtuals(const Virtuals&) = delete;
  Virtuals& operator=(const Virtuals&) = delete;
  ~Virtuals();

  // Checks a process block before its generator sees it. Returns a key of the models and of the
  // card's physics.
  std::string prepare(const PHASIC::Process_Info& info);

  // Subprocesses that differ only in their generations share one. Null if neither a model nor an
  // exact provider is at hand.
  OlpProcess* open(const PHASIC::Process_Info& info);
  // Stops the run with a list of those.
  void require_complete() const;

  std::string summary() const;

 private:
  // Throws Error with the reason if there is none.
  std::string model_for(const Process& process) const;

  const Settings& settings_;
  bool is_prepared_ = false;
  std::map<std::string, std::unique_ptr<OlpProcess>> processes_;
  std::vector<std::pair<Process, std::string>> missing_;  // with the reason
};

}  // namespace ampnn::sherpa
