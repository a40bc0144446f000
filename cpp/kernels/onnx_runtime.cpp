#include "kernels/onnx_runtime.hpp"

#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <stdexcept>

namespace ampnn::kernel {
namespace {

// It is never destroyed, since an engine may outlive this module's static objects.
Ort::Env& environment() {
  static auto* const kEnvironment = [] {
    auto* created = new Ort::Env(ORT_LOGGING_LEVEL_FATAL, "ampnn");
    created->DisableTelemetryEvents();
    return created;
  }();
  return *kEnvironment;
}

void use_gpu(Ort::SessionOptions& options) {
  const auto providers = Ort::GetAvailableProviders();
  if (std::ranges::find(providers, "CUDAExecutionProvider") == providers.end()) {
    throw std::runtime_error(
        "this ONNX Runtime has no CUDA execution provider: install a cuda build of conda-forge's "
        "onnxruntime-cpp");
  }
  Ort::CUDAProviderOptions cuda;
  cuda.Update({{"use_tf32", "0"}});  // it would round products to ten bits
  options.AppendExecutionProvider_CUDA_V2(*cuda);
  options.AddConfigEntry("session.disable_cpu_ep_fallback", "1");
}

Ort::Session open_session(const std::string& bytes, bool on_gpu) {
  Ort::Env& shared = environment();
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1);  // as with Eigen, threads are the caller's to start
  if (on_gpu) use_gpu(options);
  return {shared, bytes.data(), bytes.size(), options};
}

class OnnxEngine final : public Engine {
 public:
  OnnxEngine(const OnnxGraph& graph, bool on_gpu)
      : session_(open_session(graph.bytes, on_gpu)),
        inputs_(static_cast<std::int64_t>(graph.inputs)),
        replicas_(static_cast<std::int64_t>(graph.replicas)),
        heads_(static_cast<std::int64_t>(graph.heads)),
        on_gpu_(on_gpu) {}

  std::string name() const override {
    return "ONNX Runtime " + Ort::GetVersionString() + (on_gpu_ ? " CUDA" : " CPU");
  }
  std::size_t replicas() const override { return replicas_; }
  std::size_t batch() const override { return on_gpu_ ? 32768 : 256; }

  void forward(const float* inputs, std::size_t points, float* outputs) const override {
    if (points == 0) return;
    const auto rows = static_cast<std::int64_t>(points);
    const std::array in_shape = {rows, inputs_};
    const std::array out_shape = {rows, replicas_, heads_};
    const auto in = Ort::Value::CreateTensor(memory_, const_cast<float*>(inputs), rows * inputs_,
                                             in_shape.data(), in_shape.size());
    auto out = Ort::Value::CreateTensor(memory_, outputs, rows * replicas_ * heads_,
                                        out_shape.data(), out_shape.size());
    const char* in_name = "inputs";
    const char* out_name = "outputs";
    session_.Run(Ort::RunOptions(nullptr), &in_name, &in, 1, &out_name, &out, 1);
  }

 private:
  mutable Ort::Session session_;  // running it is safe from several threads
  Ort::MemoryInfo memory_ = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
  std::int64_t inputs_, replicas_, heads_;
  bool on_gpu_;
};

}  // namespace

extern "C" __attribute__((visibility("default"))) OpenOnnx ampnn_open_onnx;

extern "C" Engine* ampnn_open_onnx(const OnnxGraph& graph, bool on_gpu) {
  return new OnnxEngine(graph, on_gpu);
}

}  // namespace ampnn::kernel
