#include "kernels/dense.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <array>

// Eigen's general matrix product repacks its operands on every call, and may allocate. Layers this
// small run faster as tiles of fixed-size arrays, which stay in registers.
namespace ampnn::kernel {
namespace {

constexpr std::size_t kLanes = EIGEN_MAX_ALIGN_BYTES / sizeof(float);
using Vector = Eigen::Array<float, kLanes, 1>;
using Load = Eigen::Map<const Vector, Eigen::AlignedMax>;
using Store = Eigen::Map<Vector, Eigen::AlignedMax>;

// A tile of kBlock points by two vectors fills twelve of the sixteen registers of AVX2.
constexpr std::size_t kBlock = 6;

template <std::size_t Points>
struct alignas(64) Activations {
  std::array<std::array<float, kMaxWidth>, Points> row;
};

// Computes outputs from `first` on, in tiles of Vectors vectors and then in narrower ones.
template <std::size_t Points, std::size_t Vectors>
void multiply(const Layer& layer, const Activations<Points>& in, Activations<Points>& out,
              std::size_t first) {
  for (; first + Vectors * kLanes <= layer.outputs; first += Vectors * kLanes) {
    std::array<std::array<Vector, Vectors>, Points> sums;
    for (auto& sum : sums) {
      for (std::size_t v = 0; v < Vectors; ++v) sum[v] = Load(layer.biases + first + v * kLanes);
    }
    const float* weights = layer.weights + first;
    for (std::size_t i = 0; i < layer.inputs; ++i, weights += layer.outputs) {
#pragma GCC unroll 16
      for (std::size_t p = 0; p < Points; ++p) {
#pragma GCC unroll 16
        for (std::size_t v = 0; v < Vectors; ++v) {
          sums[p][v] += in.row[p][i] * Load(weights + v * kLanes);
        }
      }
    }
    for (std::size_t p = 0; p < Points; ++p) {
      for (std::size_t v = 0; v < Vectors; ++v) Store(&out.row[p][first + v * kLanes]) = sums[p][v];
    }
  }
  if constexpr (Vectors > 1) multiply<Points, Vectors / 2>(layer, in, out, first);
}

template <std::size_t Points>
void hidden_layer(const Layer& layer, const Activations<Points>& in, Activations<Points>& out) {
  multiply<Points, Points == 1 ? 8 : 2>(layer, in, out, 0);
  for (auto& row : out.row) {
    for (std::size_t i = 0; i < layer.outputs; i += kLanes) {
      Store x(&row[i]);
      x /= 1 + (-x).exp();
    }
  }
}

float output_layer(const Layer& layer, const float* in) {
  Vector sum = Vector::Zero();
  for (std::size_t i = 0; i < layer.inputs; i += kLanes)
    sum += Load(in + i) * Load(layer.weights + i);
  return sum.sum() + *layer.biases;
}

Layer copy_of(Layer layer, std::size_t replica) {
  if (!layer.shared) {
    layer.weights += replica * layer.inputs * layer.outputs;
    layer.biases += replica * layer.outputs;
  }
  return layer;
}

template <std::size_t Points>
void forward_block(const Network& network, const float* inputs, float* outputs) {
  std::array<Activations<Points>, 3> buffers;
  Activations<Points>* trunk = buffers.data();
  Activations<Points>* spare = &buffers[1];
  const std::size_t width = network.layers[0].inputs;
  for (std::size_t p = 0; p < Points; ++p)
    std::copy_n(inputs + p * width, width, trunk->row[p].begin());

  const Layer* last = network.layers + network.depth - 1;
  const Layer* branch = network.layers;
  for (; branch != last && branch->shared; ++branch) {
    hidden_layer(*branch, *trunk, *spare);
    std::swap(trunk, spare);
  }
  for (std::size_t replica = 0; replica < network.replicas; ++replica) {
    const Activations<Points>* in = trunk;
    for (const Layer* layer = branch; layer != last; ++layer) {
      Activations<Points>* out = in == spare ? &buffers[2] : spare;
      hidden_layer(copy_of(*layer, replica), *in, *out);
      in = out;
    }
    for (std::size_t p = 0; p < Points; ++p) {
      outputs[p * network.replicas + replica] =
          output_layer(copy_of(*last, replica), in->row[p].data());
    }
  }
}

}  // namespace

extern "C" __attribute__((visibility("default"))) Forward ampnn_forward;

extern "C" void ampnn_forward(const Network& network, const float* inputs, std::size_t points,
                              float* outputs) {
  const std::size_t width = network.layers[0].inputs;
  std::size_t p = 0;
  for (; p + kBlock <= points; p += kBlock) {
    forward_block<kBlock>(network, inputs + p * width, outputs + p * network.replicas);
  }
  for (; p < points; ++p) {
    forward_block<1>(network, inputs + p * width, outputs + p * network.replicas);
  }
}

}  // namespace ampnn::kernel
