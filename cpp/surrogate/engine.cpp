#include "surrogate/engine.hpp"

#include <algorithm>
#include <cstdlib>
#include <format>

#include "ampnn/error.hpp"
#include "core/modules.hpp"
#include "core/text.hpp"
#include "kernels/dense.hpp"

namespace ampnn {
namespace {

std::string chosen_instruction_set() {
  const auto available = instruction_sets();
  const char* setting = std::getenv("AMPNN_INSTRUCTION_SET");
  if (setting == nullptr || *setting == '\0') return available.front();
  std::string name = lower(setting);
  if (std::ranges::find(available, name) == available.end()) {
    throw Error(std::format("AMPNN_INSTRUCTION_SET is '{}', but this processor offers: {}", setting,
                            join(available)));
  }
  return name;
}

std::size_t padded(std::size_t size) {
  return (size + kernel::kPadding - 1) / kernel::kPadding * kernel::kPadding;
}

class EigenEngine final : public Engine {
 public:
  explicit EigenEngine(const Ensemble& ensemble)
      : instruction_set_(chosen_instruction_set()),
        forward_(reinterpret_cast<kernel::Forward*>(
            module_symbol("kernel_" + instruction_set_, "ampnn_forward"))) {
    const bool is_gated = ensemble.activation == kernel::Activation::kGated;
    std::size_t units_before = 0;
    for (const DenseLayer& layer : ensemble.layers) {
      const bool is_last = &layer == &ensemble.layers.back();
      const std::size_t halves = is_gated && !is_last ? 2 : 1;
      const std::size_t units = layer.outputs / halves;
      const std::size_t half = is_last ? 1 : padded(units);
      // Inputs that follow the units of the layer before must skip those units' padding.
      const std::size_t gap = is_gated ? padded(units_before) - units_before : 0;
      const std::size_t inputs = is_last ? padded(layer.inputs + gap) : layer.inputs + gap;
      const std::size_t outputs = halves * half;
      float* weights = allocate(layer.copies * inputs * outputs);
      float* biases = allocate(layer.copies * outputs);
      const auto copy_row = [&](const float* from, float* to) {
        for (std::size_t h = 0; h < halves; ++h)
          std::copy_n(from + h * units, units, to + h * half);
      };
      for (std::size_t copy = 0; copy < layer.copies; ++copy) {
        copy_row(&layer.biases[copy * layer.outputs], biases + copy * outputs);
        for (std::size_t i = 0; i < layer.inputs; ++i) {
          copy_row(&layer.weights[(copy * layer.inputs + i) * layer.outputs],
                   weights + (copy * inputs + i + (i < units_before ? 0 : gap)) * outputs);
        }
      }
      layers_.push_back({weights, biases, inputs, outputs, layer.copies == 1});
      units_before = units;
    }
    network_ = {layers_.data(), layers_.size(), ensemble.replicas(), ensemble.activation};
  }

  std::string name() const override { return "Eigen " + instruction_set_; }
  std::size_t replicas() const override { return network_.replicas; }

  void forward(const float* inputs, std::size_t points, float* outputs) const override {
    forward_(network_, inputs, points, outputs);
  }

 private:
  struct alignas(kernel::kPadding * sizeof(float)) Line {
    std::array<float, kernel::kPadding> values;
  };

  // Aligned zeros.
  float* allocate(std::size_t size) {
    return reinterpret_cast<float*>(storage_.emplace_back(padded(size) / kernel::kPadding).data());
  }

  std::string instruction_set_;
  kernel::Forward* forward_;
  std::vector<std::vector<Line>> storage_;
  std::vector<kernel::Layer> layers_;
  kernel::Network network_{};
};

}  // namespace

std::vector<std::string> instruction_sets() {
  std::vector<std::string> sets;
#ifdef __x86_64__
  // These match the compiler flags of the kernels in CMakeLists.txt.
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")) {
    sets.emplace_back("avx512");
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) sets.emplace_back("avx2");
#endif
  sets.emplace_back("baseline");
  return sets;
}

std::unique_ptr<Engine> eigen_engine(const Ensemble& ensemble) {
  return std::make_unique<EigenEngine>(ensemble);
}

}  // namespace ampnn
