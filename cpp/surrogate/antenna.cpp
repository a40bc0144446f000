// The `antenna` method of arXiv:2302.04005: networks give the coefficients of the ansatz
// k = C_0 + sum of C_ijk X1 / X0. Its `naive` method is the same with no antennae.

#include <array>
#include <cmath>

#include "core/scale_dependence.hpp"
#include "surrogate/antenna_inputs.hpp"
#include "surrogate/colour_orders.hpp"
#include "surrogate/method.hpp"

namespace ampnn {
namespace {

class AntennaMethod final : public Method {
 public:
  AntennaMethod(const ModelFile& file, const Process& process, EngineKind engine)
      : inputs_(process, file.header().method == "antenna"),
        orders_(process, file.header().light_flavours),
        scale_dependence_(process, file.header().light_flavours),
        input_mean_(file.tensor("input.mean", {inputs_.size()})),
        input_factor_(file.tensor("input.factor", {inputs_.size()})),
        engine_(make_engine(file.ensemble("", inputs_.size(), heads()), engine)),
        output_mean_(file.number("output.mean")),
        output_scale_(file.number("output.scale")),
        domain_(file, "domain", AntennaInputs::kDomainFeatures) {}

  const Engine& engine() const override { return *engine_; }
  EnergyRange energies() const override { return energies_of(domain_); }

  void compute(std::span<const Point> points, std::span<Result> results,
               double* deviations) const override {
    const std::size_t replicas = engine_->replicas();
    Buffer<float> inputs(points.size() * inputs_.size());
    Buffer<float> outputs(points.size() * replicas * heads());
    Buffer<double> terms(points.size() * heads());
    for (std::size_t i = 0; i < points.size(); ++i) {
      results[i] = prepare(points[i], &inputs[i * inputs_.size()], &terms[i * heads()]);
    }
    engine_->forward(inputs.data(), points.size(), outputs.data());
    const float* coefficient = outputs.data();
    for (std::size_t i = 0; i < points.size(); ++i) {
      const std::span values(deviations + i * replicas, replicas);
      for (double& value : values) {
        double sum = output_mean_;
        for (std::size_t h = 0; h < heads(); ++h) sum += *coefficient++ * terms[i * heads() + h];
        value = kLoopFactor * sum;
      }
      results[i].value = centre(values);
      results[i].error = root_mean_square(values);
      const double scale = results[i].value == 0 ? 0 : 1 / results[i].value;
      for (double& deviation : values) deviation *= scale;
    }
  }

 private:
  std::size_t heads() const { return 1 + inputs_.antennae(); }

  // Returns the poles. These networks do not learn the single one, so it is the soft estimate.
  Result prepare(const Point& point, float* inputs, double* terms) const {
    std::array<double, AntennaInputs::kMaxSize> raw;
    std::array<double, AntennaInputs::kDomainFeatures> domain;
    terms[0] = output_scale_;
    inputs_.compute(point, raw.data(), terms + 1, domain.data());
    for (std::size_t k = 0; k < inputs_.size(); ++k) {
      inputs[k] = static_cast<float>((raw[k] - input_mean_[k]) * input_factor_[k]);
    }
    const VirtualParts estimate = orders_.compute<double>(point.momenta, nullptr).estimate;
    Result result = scale_dependence_.result(scale_dependence_.shifted(estimate, domain.back()));
    result.in_domain = domain_.contain(domain.data());
    return result;
  }

  AntennaInputs inputs_;
  ColourOrders orders_;
  ScaleDependence scale_dependence_;
  std::vector<double> input_mean_, input_factor_;
  std::unique_ptr<Engine> engine_;
  double output_mean_, output_scale_;
  Bounds domain_;
};

}  // namespace

Method* antenna_method(const ModelFile& file, const Process& process, EngineKind engine) {
  return new AntennaMethod(file, process, engine);
}

}  // namespace ampnn
