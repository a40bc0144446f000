#pragma once

#include <memory>
#include <optional>
#include <string>

#include "ampnn/provider.hpp"
#include "core/envelope.hpp"
#include "surrogate/engine.hpp"
#include "surrogate/features.hpp"
#include "surrogate/model_file.hpp"

namespace ampnn {

// The `precise` method: the ensemble's mean is ln(|M|^2 / envelope), up to a shift and a scale.
class Surrogate final : public Provider {
 public:
  static std::shared_ptr<Surrogate> load(const std::string& name_or_path,
                                         const std::optional<Process>& process);

  Surrogate(const std::string& name, const Process& process, Model model,
            std::unique_ptr<Engine> engine);

  const Model& model() const { return model_; }

 private:
  void compute(std::span<const Point> points, std::span<Result> results) const override;

  // Fills the networks' inputs, and returns whether the point is inside the training domain.
  bool prepare(Momenta momenta, float* inputs) const;
  void combine(Momenta momenta, std::span<const float> replicas, Result& result) const;

  Model model_;
  std::unique_ptr<Engine> engine_;
  Features features_;
  Envelope envelope_;
};

}  // namespace ampnn
