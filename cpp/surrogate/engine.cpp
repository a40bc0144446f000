#include "surrogate/engine.hpp"

#include <algorithm>
#include <cstdlib>
#include <format>

#include "ampnn/error.hpp"
#include "core/modules.hpp"
#include "core/text.hpp"
#include "kernels/dense.hpp"
#include "kernels/onnx_runtime.hpp"
#include "surrogate/onnx.hpp"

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
      const std::size_t half = is_last ? units : padded(units);
      // Inputs that follow the units of the layer before must skip those units' padding.
      const std::size_t gap = is_gated ? padded(units_before) - units_before : 0;
      const std::size_t inputs = is_last ? padded(layer.inputs + gap) : layer.inputs + gap;
      const std::size_t outputs = halves * half;
      float* weights = allocate(layer.copies * inputs * outputs);
      float* biases = allocate(layer.copies * outputs);
      const auto copy_row = [&](const float* from, float* to, std::size_t step) {
        for (std::size_t k = 0; k < layer.outputs; ++k) {
          to[(k / units * half + k % units) * step] = from[k];
        }
      };
      for (std::size_t copy = 0; copy < layer.copies; ++copy) {
        copy_row(&layer.biases[copy * layer.outputs], biases + copy * outputs, 1);
        for (std::size_t i = 0; i < layer.inputs; ++i) {
          const std::size_t row = i + (i < units_before ? 0 : gap);
          copy_row(&layer.weights[(copy * layer.inputs + i) * layer.outputs],
                   weights + copy * inputs * outputs + row * (is_last ? 1 : outputs),
                   is_last ? inputs : 1);
        }
      }
      layers_.push_back({weights, biases, inputs, outputs, layer.copies == 1});
      units_before = units;
    }
    network_ = {layers_.data(), layers_.size(), ensemble.replicas(), ensemble.activation};
  }

  std::string name() const override { return "Eigen " + instruction_set_; }
  std::size_t replicas() const override { return network_.replicas; }
  std::size_t batch() const override { return 24; }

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

std::unique_ptr<Engine> onnx_engine(const Ensemble& ensemble, bool on_gpu) {
  if (!has_module("onnx")) {
    throw Error(
        "ampnn was built without ONNX Runtime: install conda-forge's onnxruntime-cpp, then "
        "reinstall ampnn");
  }
  auto* open = reinterpret_cast<kernel::OpenOnnx*>(module_symbol("onnx", "ampnn_open_onnx"));
  const kernel::OnnxGraph graph{onnx_model({{"outputs", ensemble}}), ensemble.layers.front().inputs,
                                ensemble.replicas(), ensemble.heads()};
  try {
    return std::unique_ptr<Engine>(open(graph, on_gpu));
  } catch (const std::exception& error) {
    throw Error(
        std::format("cannot run on {}: {}", on_gpu ? "a GPU" : "ONNX Runtime", error.what()));
  }
}

}  // namespace

EngineKind parse_engine(std::string_view name) {
  if (lower(name) == "eigen") return EngineKind::kEigen;
  if (lower(name) == "onnx") return EngineKind::kOnnx;
  if (lower(name) == "cuda") return EngineKind::kCuda;
  throw Error(std::format("the engine '{}' is not one of eigen, onnx and cuda", name));
}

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

std::unique_ptr<Engine> make_engine(const Ensemble& ensemble, EngineKind kind) {
  if (kind == EngineKind::kEigen) return std::make_unique<EigenEngine>(ensemble);
  return onnx_engine(ensemble, kind == EngineKind::kCuda);
}

}  // namespace ampnn
