#pragma once

#include <memory>
#include <optional>
#include <string>

#include "ampnn/provider.hpp"
#include "sampling/cuts.hpp"
#include "surrogate/method.hpp"

namespace ampnn {

// A model file, served as a provider.
class Surrogate final : public Provider {
 public:
  static std::shared_ptr<Surrogate> load(const std::string& name_or_path,
                                         const std::optional<Process>& process, EngineKind engine);

  Surrogate(const std::string& name, const Process& process, const ModelFile& file,
            std::unique_ptr<Method> method);

  const std::string& metadata() const { return metadata_; }  // JSON
  // Those of the card that its points were drawn with, if there was one.
  std::optional<Cuts> training_cuts() const;

 private:
  void compute(std::span<const Point> points, std::span<Result> results) const override;
  void compute_replicas(const Point& point, std::span<double> ratios) const override;

  std::string metadata_;
  std::unique_ptr<Method> method_;
};

// A model's networks and metadata, as the bytes of an ONNX file.
std::string export_onnx(const std::string& name_or_path);

}  // namespace ampnn
