#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "ampnn/provider.hpp"
#include "blha/constants.hpp"
#include "core/envelope.hpp"
#include "core/normalisation.hpp"
#include "reweighting/record.hpp"
#include "reweighting/virtual_corrector.hpp"

namespace ampnn::blha {

// Where a caller expects a loop-induced value, and how long its result array is.
struct Layout {
  std::size_t slot = 0;
  std::size_t size = 4;
};
constexpr Layout kNJetLayout{4, 11};

// What an order asks of a process.
struct Options {
  // A shipped name, a path, "exact" or "envelope"; or empty for the shipped model.
  std::string model;
  // An external provider, "builtin" or "none"; or empty for the built-in amplitude where it fits.
  std::string exact;
  EngineKind engine = EngineKind::kEigen;
  Constants constants;
  // These apply to loop-induced processes.
  Normalisation normalisation;
  Layout layout;
  // The order implies a value of alpha that ampnn cannot derive, so the caller has to set it.
  bool needs_alpha = false;
  // These apply to virtual corrections.
  bool is_dimensionally_reduced = false;
  bool strips_couplings = false;
  reweighting::Policy policy{"off"};
  bool audit = true;
};

// One labelled process of a contract.
class Subprocess {
 public:
  Subprocess(const Process& process, const Options& options);

  const Provider& provider() const { return *provider_; }
  // Throws Error for a virtual correction.
  const Envelope& envelope() const;
  const std::string& summary() const { return summary_; }
  // Changes whenever the served values do.
  const std::string& identity() const { return identity_; }
  const Options& options() const { return options_; }
  bool is_surrogate() const { return provider_->description().replicas > 0; }
  unsigned long long outside_domain() const { return outside_domain_; }
  unsigned long long unanswered() const { return unanswered_; }
  unsigned long long exact_calls() const { return exact_calls_; }

  // Whether an exact provider stands behind the surrogate.
  bool has_exact() const { return has_exact_; }
  // Throws Error if there is none. It does not compute the same point twice in a row.
  const std::shared_ptr<const Provider>& exact() const;

  // In the ordered normalisation. The exact provider answers outside the training domain.
  Result evaluate(Point point) const;
  // Null unless it is a virtual correction that is reweighted.
  const reweighting::VirtualCorrector* corrector() const { return corrector_.get(); }
  // exact / served; NaN where the exact value is unstable.
  double exact_ratio(const Point& point) const;
  // A provider without replicas counts as its own only one.
  std::size_t replicas() const {
    return std::max<std::size_t>(provider_->description().replicas, 1);
  }
  // All 1 where the exact provider answers.
  std::vector<double> replica_ratios(const Point& point) const;
  // The model's part of an event's record.
  reweighting::Record record(Momenta momenta) const;

 private:
  // The exact result, if it takes the place of the provider's own.
  std::optional<Result> fallback(const Point& point, const Result& own) const;

  std::shared_ptr<Provider> provider_;
  std::optional<Envelope> envelope_;
  double factor_ = 1;
  double scheme_shift_ = 0;  // of a finite part, at alpha_s = 1
  Options options_;
  std::string summary_, identity_;
  bool has_exact_;
  // The built-in one is made on first use, which a run without reweighting may never reach.
  mutable std::once_flag exact_once_;
  mutable std::shared_ptr<const Provider> exact_;
  mutable std::atomic<unsigned long long> outside_domain_ = 0, unanswered_ = 0, exact_calls_ = 0;
  std::unique_ptr<reweighting::VirtualCorrector> corrector_;
};

// The process with a label, for adapters that link this library's objects. Throws Error.
const Subprocess& find(int label);

}  // namespace ampnn::blha
