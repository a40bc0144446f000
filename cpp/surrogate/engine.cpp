#include "surrogate/engine.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <format>
#include <list>
#include <mutex>
#include <utility>

#include "ampnn/error.hpp"
#include "core/modules.hpp"
#include "core/text.hpp"
#include "kernels/dense.hpp"
#include "kernels/onnx_runtime.hpp"
#include "surrogate/onnx.hpp"
#include "surrogate/packed_network.hpp"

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

class EigenEngine final : public Engine {
 public:
  explicit EigenEngine(Ensemble ensemble)
      : instruction_set_(chosen_instruction_set()),
        forward_(reinterpret_cast<kernel::Forward*>(kernel_symbol("ampnn_forward"))),
        ensemble_(std::move(ensemble)),
        replicas_(ensemble_.replicas()),
        heads_(ensemble_.heads()),
        capacity_(PackedNetwork::capacity(ensemble_)) {
    copies_[0].parts = packed();
  }

  std::string name() const override { return "Eigen " + instruction_set_; }
  std::size_t replicas() const override { return replicas_; }
  std::size_t batch() const override { return 48; }

  // Cores that stream the same weights slow each other down, to half speed on a Xeon. So threads
  // whose batches overlap in time move on until each has a copy of its own.
  void forward(const float* inputs, std::size_t points, float* outputs) const override {
    thread_local std::size_t own = 0;
    for (std::size_t tries = 0; points >= kLeastBatch && tries < kCopies; ++tries) {
      Copy& copy = copies_[own];
      if (const std::unique_lock lock(copy.in_use, std::try_to_lock); lock) {
        if (copy.parts.empty()) copy.parts = packed();
        run(copy.parts, inputs, points, outputs);
        return;
      }
      own = (own + 1) % kCopies;
    }
    run(copies_[0].parts, inputs, points, outputs);
  }

 private:
  static constexpr std::size_t kLeastBatch = 16;
  static constexpr std::size_t kCopies = 64;

  using Parts = std::list<PackedNetwork>;
  struct alignas(64) Copy {
    std::mutex in_use;
    Parts parts;
  };

  Parts packed() const {
    Parts parts;
    for (std::size_t first = 0; first < replicas_; first += capacity_) {
      parts.emplace_back(ensemble_, first, std::min(capacity_, replicas_ - first));
    }
    return parts;
  }

  void run(const Parts& parts, const float* inputs, std::size_t points, float* outputs) const {
    std::size_t offset = 0;
    for (const PackedNetwork& part : parts) {
      forward_(part.network(), inputs, points, outputs + offset, replicas_ * heads_);
      offset += capacity_ * heads_;
    }
  }

  std::string instruction_set_;
  kernel::Forward* forward_;
  Ensemble ensemble_;
  std::size_t replicas_, heads_, capacity_;
  mutable std::array<Copy, kCopies> copies_;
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

void* kernel_symbol(const char* name) {
  return module_symbol("kernel_" + chosen_instruction_set(), name);
}

std::unique_ptr<Engine> make_engine(const Ensemble& ensemble, EngineKind kind) {
  if (kind == EngineKind::kEigen) return std::make_unique<EigenEngine>(ensemble);
  return onnx_engine(ensemble, kind == EngineKind::kCuda);
}

}  // namespace ampnn
