#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ATOOLS/Phys/Cluster_Amplitude.H"
#include "PHASIC++/Process/Single_Process.H"
#include "olp_process.hpp"
#include "reweighting/corrector.hpp"
#include "run_card.hpp"
#include "sampling/adaptive_channel.hpp"

namespace ampnn::sherpa {

// A loop-induced process at leading order. Sherpa adds no averaging or symmetry factor to it.
class LoopInduced final : public PHASIC::Single_Process {
 public:
  LoopInduced(const PHASIC::Process_Info& info, PHASIC::ME_Generator_Base* generator,
              BEAM::Beam_Spectra_Handler* beams, PDF::ISR_Handler* isr, const Settings& settings);

  double Partonic(const ATOOLS::Vec4D_Vector& momenta, int mode) override;
  bool FillIntegrator(PHASIC::Phase_Space_Handler* handler) override;
  bool GeneratePoint() override { return !channel_ || channel_->generate(); }
  bool CalculateTotalXSec(const std::string& result_path, bool create) override;
  void AddPoint(const double& weight) override;
  void WriteOut(const std::string& folder) override;
  bool ReadIn(const std::string& folder) override;
  // No two legs can be clustered: the whole process is the shower's core.
  bool Combinable(const std::size_t& /*i*/, const std::size_t& /*j*/) override { return false; }

  // The shower's starting configuration, with a leading-colour flow. The caller owns it.
  ATOOLS::Cluster_Amplitude* core_amplitude(const ATOOLS::Vec4D_Vector& momenta);

  const blha::Subprocess& subprocess() const { return olp_->subprocess(); }
  // Null unless its events are to be corrected.
  const reweighting::Corrector* corrector() const { return corrector_ ? &*corrector_ : nullptr; }
  // From the integration.
  const reweighting::ErrorProfile& error_profile() const { return error_profile_; }
  std::string summary() const;

  // These are for the current event.
  reweighting::Record record();
  // exact / surrogate, or 1 where the exact value is unstable.
  double exact_ratio();
  // Each replica's value over the served one.
  std::vector<double> replica_ratios();

 private:
  void check_orders(const PHASIC::Process_Info& info) const;
  void prepare_integration(const std::string& result_path);
  void adapt_channel();
  void integrate();
  void record_points(const std::string& path);

  Settings settings_;
  std::unique_ptr<OlpProcess> olp_;
  std::optional<reweighting::Corrector> corrector_;
  std::optional<AdaptiveChannel> channel_;  // unless the card names an INTEGRATOR
  bool is_rough_ = false;                   // whether the envelope stands in for the amplitude
  bool states_max_epsilon_ = false;
  reweighting::ErrorProfile error_profile_;
  double latest_error_ = 0;
  unsigned long long unanswered_seen_ = 0, unstable_events_ = 0;
  double total_weight_ = 0, unanswered_weight_ = 0;
};

}  // namespace ampnn::sherpa
