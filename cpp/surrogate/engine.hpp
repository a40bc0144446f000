#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "ampnn/provider.hpp"
#include "surrogate/model_file.hpp"

namespace ampnn {

// Runs the networks of an ensemble. Safe to call from several threads.
class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  virtual std::string name() const = 0;
  virtual std::size_t replicas() const = 0;
  // The number of points that a call needs for full speed.
  virtual std::size_t batch() const = 0;
  // inputs[point][input] -> outputs[point][replica][head]
  virtual void forward(const float* inputs, std::size_t points, float* outputs) const = 0;
};

// The instruction sets that both this build and this processor have, the fastest first.
std::vector<std::string> instruction_sets();

// From the kernel for the fastest instruction set, or the one that AMPNN_INSTRUCTION_SET names.
void* kernel_symbol(const char* name);

std::unique_ptr<Engine> make_engine(const Ensemble& ensemble, EngineKind kind);

}  // namespace ampnn
