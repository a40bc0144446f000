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
  explicit EigenEngine(const std::vector<DenseLayer>& layers)
      : instruction_set_(chosen_instruction_set()),
        forward_(reinterpret_cast<kernel::Forward*>(
            module_symbol("kernel_" + instruction_set_, "ampnn_forward"))) {
    for (const DenseLayer& layer : layers) {
      const bool is_last = &layer == &layers.back();
      const std::size_t inputs = is_last ? padded(layer.inputs) : layer.inputs;
      const std::size_t outputs = is_last ? 1 : padded(layer.outputs);
      layers_.push_back({.weights = is_last ? pack(layer.weights, layer.inputs, inputs)
                                            : pack(layer.weights, layer.outputs, outputs),
                         .biases = pack(layer.biases, layer.outputs, outputs),
                         .inputs = inputs,
                         .outputs = outputs,
                         .shared = layer.copies == 1});
    }
    network_ = {layers_.data(), layers_.size(), layers.back().copies};
  }

  std::string name() const override { return "Eigen " + instruction_set_; }

  void forward(const float* inputs, std::size_t points, float* outputs) const override {
    forward_(network_, inputs, points, outputs);
  }

 private:
  struct alignas(kernel::kPadding * sizeof(float)) Line {
    std::array<float, kernel::kPadding> values;
  };

  // An aligned copy in which rows of `width` values lie `stride` apart.
  const float* pack(const std::vector<float>& values, std::size_t width, std::size_t stride) {
    const std::size_t rows = values.size() / width;
    auto& lines = storage_.emplace_back(padded(rows * stride) / kernel::kPadding);
    auto* packed = reinterpret_cast<float*>(lines.data());
    for (std::size_t row = 0; row < rows; ++row) {
      std::copy_n(&values[row * width], width, packed + row * stride);
    }
    return packed;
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

std::unique_ptr<Engine> eigen_engine(const std::vector<DenseLayer>& layers) {
  return std::make_unique<EigenEngine>(layers);
}

}  // namespace ampnn
