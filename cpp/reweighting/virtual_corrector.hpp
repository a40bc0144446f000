#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "ampnn/provider.hpp"
#include "reweighting/audit.hpp"
#include "reweighting/policy.hpp"

namespace ampnn::reweighting {

// Corrects the model of a virtual correction, point by point. A k-factor crosses zero, so a point
// that is chosen with the probability p gets k + (k_exact - k) / p, and its single pole likewise.
// The choice follows from the point's bits, so the caller's random numbers stay as they were.
class VirtualCorrector {
 public:
  VirtualCorrector(const Policy& policy, const Provider& model,
                   std::shared_ptr<const Provider> exact, bool may_stop);

  // `result` is the model's. Throws Error if the audit fails. Safe from several threads.
  void correct(const Point& point, Result& result) const;

  std::string summary(const std::string& prefix) const;

 private:
  double probability(double error) const;

  Policy policy_;
  Description model_;
  std::shared_ptr<const Provider> exact_;
  mutable std::mutex mutex_;
  mutable Audit audit_;
};

}  // namespace ampnn::reweighting
