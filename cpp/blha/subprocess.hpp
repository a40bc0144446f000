#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "ampnn/provider.hpp"
#include "core/envelope.hpp"
#include "core/normalisation.hpp"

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
  Normalisation normalisation;
  Layout layout;
  // The order implies a value of alpha that ampnn cannot derive, so the caller has to set it.
  bool needs_alpha = false;
};

// One labelled process of a contract.
class Subprocess {
 public:
  Subprocess(const Process& process, const Options& options);

  const Provider& provider() const { return *provider_; }
  const Envelope& envelope() const { return envelope_; }
  const std::string& summary() const { return summary_; }
  const Options& options() const { return options_; }
  unsigned long long outside_domain() const { return outside_domain_; }
  unsigned long long unanswered() const { return unanswered_; }

  // In the ordered normalisation. The exact amplitude answers outside the training domain.
  Result evaluate(const Point& point) const;
  // NaN where the exact value is unstable.
  double exact_ratio(const Point& point) const;
  // A provider without replicas counts as its own only one.
  std::size_t replicas() const {
    return std::max<std::size_t>(provider_->description().replicas, 1);
  }
  // All 1 where the exact amplitude answers.
  std::vector<double> replica_ratios(const Point& point) const;

 private:
  const Provider& exact() const;

  std::shared_ptr<Provider> provider_;
  Envelope envelope_;
  double factor_;
  Options options_;
  std::string summary_;
  bool has_fallback_;
  // Made on first use, which most runs never reach.
  mutable std::once_flag exact_once_;
  mutable std::shared_ptr<Provider> exact_;
  mutable std::atomic<unsigned long long> outside_domain_ = 0, unanswered_ = 0;
};

}  // namespace ampnn::blha
