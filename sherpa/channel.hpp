#pragma once

#include "PHASIC++/Main/Phase_Space_Handler.H"
#include "sampling/adaptive_channel.hpp"

namespace ampnn::sherpa {

// The channel needs two beams with PDFs, and no spectra.
bool fits_channel(PHASIC::Process_Integrator& integrator);

// Replaces Sherpa's channels for the initial and the final state. The process must call
// channel.generate() from its GeneratePoint, with which Sherpa starts every trial.
void install_channel(const AdaptiveChannel& channel, PHASIC::Phase_Space_Handler& handler);

// Sherpa's settings for the adaptation of its own channels.
struct Effort {
  explicit Effort(const PHASIC::Process_Info& info);

  std::size_t steps;   // PSI_NOPT
  std::size_t points;  // PSI_ITMIN
};

}  // namespace ampnn::sherpa
