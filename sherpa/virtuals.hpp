#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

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

  // For each NLO process block, before its generator sees it. Sherpa files an integration under the
  // process's name, so the name gets a key of the models and the card's physics.
  void prepare(PHASIC::Process_Info& info) const;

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
  std::map<std::string, std::unique_ptr<OlpProcess>> processes_;
  std::map<std::string, std::string> missing_;  // with the reason
};

}  // namespace ampnn::sherpa
