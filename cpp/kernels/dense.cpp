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

// Room for both halves of a gated layer. The excess keeps rows out of each other's cache sets.
using Row = std::array<float, 2 * kMaxWidth + kPadding>;

template <std::size_t Points>
struct alignas(64) Activations {
  std::array<Row, Points> row;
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

void activate(const Network& network, std::size_t width, const float* inputs, Row& row) {
  const auto each_vector = [&](std::size_t size, const auto& apply) {
    for (std::size_t i = 0; i < size; i += kLanes) apply(Store(&row[i]));
  };
  switch (network.activation) {
    case Activation::kSilu:
      return each_vector(width, [](Store x) { x /= 1 + (-x).exp(); });
    case Activation::kTanh:
      return each_vector(width, [](Store x) { x = x.tanh(); });
    case Activation::kRelu:
      return each_vector(width, [](Store x) { x = x.max(0); });
    case Activation::kGated:
      const std::size_t half = width / 2;
      each_vector(half, [&](Store x) { x *= Load(x.data() + half) / (1 + (-x).exp()); });
      std::fill_n(std::copy_n(inputs, network.layers[0].inputs, &row[half]), kPadding, 0.0F);
  }
}

template <std::size_t Points>
void hidden_layer(const Network& network, const Layer& layer, const float* inputs,
                  const Activations<Points>& in, Activations<Points>& out) {
  multiply<Points, Points == 1 ? 8 : 2>(layer, in, out, 0);
  for (std::size_t p = 0; p < Points; ++p) {
    activate(network, layer.outputs, inputs + p * network.layers[0].inputs, out.row[p]);
  }
}

void output_layer(const Layer& layer, const float* in, float* out) {
  const float* weights = layer.weights;
  for (std::size_t output = 0; output < layer.outputs; ++output, weights += layer.inputs) {
    Vector sum = Vector::Zero();
    for (std::size_t i = 0; i < layer.inputs; i += kLanes) sum += Load(in + i) * Load(weights + i);
    out[output] = sum.sum() + layer.biases[output];
  }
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
    hidden_layer(network, *branch, inputs, *trunk, *spare);
    std::swap(trunk, spare);
  }
  for (std::size_t replica = 0; replica < network.replicas; ++replica) {
    const Activations<Points>* in = trunk;
    for (const Layer* layer = branch; layer != last; ++layer) {
      Activations<Points>* out = in == spare ? &buffers[2] : spare;
      hidden_layer(network, copy_of(*layer, replica), inputs, *in, *out);
      in = out;
    }
    for (std::size_t p = 0; p < Points; ++p) {
      output_layer(copy_of(*last, replica), in->row[p].data(),
                   outputs + (p * network.replicas + replica) * last->outputs);
    }
  }
}

}  // namespace

extern "C" __attribute__((visibility("default"))) Forward ampnn_forward;

extern "C" void ampnn_forward(const Network& network, const float* inputs, std::size_t points,
                              float* outputs) {
  const std::size_t width = network.layers[0].inputs;
  const std::size_t results = network.replicas * network.layers[network.depth - 1].outputs;
  std::size_t p = 0;
  for (; p + kBlock <= points; p += kBlock) {
    forward_block<kBlock>(network, inputs + p * width, outputs + p * results);
  }
  for (; p < points; ++p) {
    forward_block<1>(network, inputs + p * width, outputs + p * results);
  }
}

}  // namespace ampnn::kernel
