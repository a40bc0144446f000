#include "kernels/dense.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cstring>
#include <numbers>

// Eigen's general matrix product repacks its operands on every call, and may allocate. Layers this
// small run faster as tiles of fixed-size arrays, which stay in registers.
namespace ampnn::kernel {
namespace {

constexpr std::size_t kFloats = EIGEN_MAX_ALIGN_BYTES / sizeof(float);
using Vector = Eigen::Array<float, kFloats, 1>;
using Load = Eigen::Map<const Vector>;
using Store = Eigen::Map<Vector>;

// A tile's sums take three quarters of the registers, of which AVX-512 has 32 and the others 16.
constexpr std::size_t tile_vectors(std::size_t points) {
  constexpr bool kMany = kFloats == 16;
  if (points == 1) return 12;
  return points == 2 ? (kMany ? 6 : 4) : (kMany ? 4 : 2);
}

// Tiles overrun their rows into what is overwritten or cleared later. The padding also keeps the
// rows out of each other's cache sets.
template <std::size_t kPoints>
struct alignas(64) Rows {
  std::array<std::array<float, kMaxWidth + kPadding>, kPoints> inputs;
  std::array<std::array<float, kMaxUnits + kPadding>, kPoints> units;
  std::array<std::array<float, 2 * kMaxUnits + kPadding>, kPoints> sums;
};

// kVectors vectors of outputs from `first` on, for kGroups groups from `group` on.
template <std::size_t kPoints, std::size_t kGroups, std::size_t kVectors>
[[gnu::flatten, gnu::noinline]] void tile(const Layer& layer, Rows<kPoints>& rows,
                                          std::size_t group, std::size_t first) {
  const auto for_each_sum = [](const auto& visit) {
#pragma GCC unroll 32
    for (std::size_t i = 0; i < kGroups * kPoints * kVectors; ++i) {
      visit(i, i / (kPoints * kVectors), i / kVectors % kPoints, i % kVectors * kFloats);
    }
  };
  const std::size_t outputs = layer.outputs;
  const std::size_t size = (layer.units + layer.skips) * outputs;
  const float* weights = layer.weights + group * size + first;
  const std::size_t start = group * outputs + first;
  std::array<Vector, kGroups * kPoints * kVectors> sums;
  const auto accumulate = [&](const auto& from, std::size_t step, std::size_t count) {
    for (std::size_t row = group * step; row < group * step + count; ++row, weights += outputs) {
      for_each_sum([&](std::size_t i, std::size_t g, std::size_t point, std::size_t column) {
        sums[i] += from[point][row + g * step] * Load(weights + g * size + column);
      });
    }
  };
  for_each_sum([&](std::size_t i, std::size_t g, std::size_t /*point*/, std::size_t column) {
    sums[i] = Load(layer.biases + start + g * outputs + column);
  });
  accumulate(rows.units, layer.units, layer.units);
  accumulate(rows.inputs, 0, layer.skips);
  for_each_sum([&](std::size_t i, std::size_t g, std::size_t point, std::size_t column) {
    Store(&rows.sums[point][start + g * outputs + column]) = sums[i];
  });
}

// The tile with the fewest vectors that reaches the end of the outputs, or else the widest.
template <std::size_t kPoints, std::size_t kGroups, std::size_t kVectors>
void fitting_tile(const Layer& layer, Rows<kPoints>& rows, std::size_t group, std::size_t first) {
  if constexpr (kVectors > 1) {
    if (first + (kVectors - 1) * kFloats >= layer.outputs) {
      return fitting_tile<kPoints, kGroups, kVectors - 1>(layer, rows, group, first);
    }
  }
  tile<kPoints, kGroups, kVectors>(layer, rows, group, first);
}

template <std::size_t kPoints>
void multiply(const Layer& layer, Rows<kPoints>& rows) {
  constexpr std::size_t kVectors = tile_vectors(kPoints);
  std::size_t group = 0;
  if constexpr (kPoints == 1) {
    // One narrow group has too few sums to hide the latency of an addition.
    for (; group + 2 <= layer.groups && layer.outputs <= kVectors / 2 * kFloats; group += 2) {
      fitting_tile<1, 2, kVectors / 2>(layer, rows, group, 0);
    }
  }
  for (; group < layer.groups; ++group) {
    for (std::size_t first = 0; first < layer.outputs; first += kVectors * kFloats) {
      fitting_tile<kPoints, 1, kVectors>(layer, rows, group, first);
    }
  }
}

// 1 + exp(-x), to 1e-7 wherever the exponential matters. Eigen's takes twice as long, since it
// also handles the ends of the range, and rounds better than a sum with 1 needs.
Vector sigmoid_divisor(const Vector& x) {
  using Bits = std::uint32_t __attribute__((vector_size(sizeof(Vector))));
  // Adding this leaves the nearest integer, as a biased exponent, in a float's lowest bits.
  constexpr float kRounder = 0x1.8p23F + 127;
  // The minimax polynomial for 2^f, with |f| <= 1/2.
  constexpr std::array kTerms = {0.00132764717F, 0.00967554154F, 0.0555071328F,
                                 0.240221197F,   0.693146967F,   1.00000007F};
  const Vector exponent = (-std::numbers::log2e_v<float> * x).min(126.0F).max(-126.0F);
  const Vector rounded = exponent + kRounder;
  const Vector fraction = exponent - (rounded - kRounder);
  Vector power = Vector::Constant(kTerms[0]);
  for (std::size_t i = 1; i < kTerms.size(); ++i) power = power * fraction + kTerms[i];
  Bits bits;
  std::memcpy(&bits, rounded.data(), sizeof bits);
  bits <<= 23U;
  Vector scale;
  std::memcpy(scale.data(), &bits, sizeof bits);
  return 1 + power * scale;
}

template <std::size_t kPoints>
[[gnu::flatten]] void activate(Activation activation, const Layer& layer, const float* next_weights,
                               Rows<kPoints>& rows) {
  const std::size_t sums = layer.groups * layer.outputs;
  const std::size_t halves = activation == Activation::kGated ? 2 : 1;
  const std::size_t width = halves == 2 ? layer.width : sums;
  const auto apply = [&](const auto& function) {
    for (std::size_t first = 0; halves * first < sums; first += width) {
      for (std::size_t i = 0; i < width; i += kFloats) {
        // A single point waits for its weights, so these come into the first cache meanwhile.
        for (int line = 0; kPoints == 1 && line < 6; ++line, next_weights += kPadding) {
          __builtin_prefetch(next_weights);
        }
        for (std::size_t point = 0; point < kPoints; ++point) {
          const Load x(&rows.sums[point][halves * first + i]);
          Store(&rows.units[point][first + i]) = function(x);
        }
      }
    }
  };
  for (auto& row : rows.sums) Store(&row[sums]).setZero();
  switch (activation) {
    case Activation::kSilu:
      apply([](const Load& x) -> Vector { return x / sigmoid_divisor(x); });
      break;
    case Activation::kTanh:
      apply([](const Load& x) -> Vector { return x.tanh(); });
      break;
    case Activation::kRelu:
      apply([](const Load& x) -> Vector { return x.max(0); });
      break;
    case Activation::kGated:
      apply(
          [&](const Load& x) -> Vector { return x * Load(x.data() + width) / sigmoid_divisor(x); });
  }
  for (auto& row : rows.units) Store(&row[sums / halves]).setZero();
}

template <std::size_t kPoints>
[[gnu::flatten]] void output_layer(const Layer& layer, const Rows<kPoints>& rows, float* outputs,
                                   std::size_t stride) {
  const float* weights = layer.weights;
  for (std::size_t group = 0, output = 0; group < layer.groups; ++group) {
    for (std::size_t head = 0; head < layer.outputs; ++head, ++output) {
      std::array<Vector, kPoints> sums;
      for (Vector& sum : sums) sum.setZero();
      const auto accumulate = [&](const auto& from, std::size_t first, std::size_t count) {
        for (std::size_t i = 0; i < count; i += kFloats) {
          for (std::size_t point = 0; point < kPoints; ++point) {
            sums[point] += Load(&from[point][first + i]) * Load(weights + i);
          }
        }
        weights += padded(count);
      };
      accumulate(rows.units, group * layer.units, layer.units);
      accumulate(rows.inputs, 0, layer.skips);
      for (std::size_t point = 0; point < kPoints; ++point) {
        outputs[point * stride + output] = sums[point].sum() + layer.biases[output];
      }
    }
  }
}

// Evaluates blocks of kPoints from `first` on, and returns the first point that is left.
template <std::size_t kPoints>
std::size_t forward_blocks(const Network& network, const float* inputs, std::size_t first,
                           std::size_t points, float* outputs, std::size_t stride) {
  const std::size_t width = network.layers[0].skips;
  const Layer* last = network.layers + network.depth - 1;
  for (Rows<kPoints> rows; first + kPoints <= points; first += kPoints) {
    for (std::size_t point = 0; point < kPoints; ++point) {
      float* row = rows.inputs[point].data();
      Store(std::copy_n(inputs + (first + point) * width, width, row)).setZero();
    }
    for (const Layer* layer = network.layers; layer != last; ++layer) {
      multiply(*layer, rows);
      activate(network.activation, *layer, layer[1].weights, rows);
    }
    output_layer(*last, rows, outputs + first * stride, stride);
  }
  return first;
}

}  // namespace

extern "C" __attribute__((visibility("default"))) Forward ampnn_forward;

extern "C" void ampnn_forward(const Network& network, const float* inputs, std::size_t points,
                              float* outputs, std::size_t stride) {
  std::size_t first = forward_blocks<6>(network, inputs, 0, points, outputs, stride);
  first = forward_blocks<2>(network, inputs, first, points, outputs, stride);
  forward_blocks<1>(network, inputs, first, points, outputs, stride);
}

}  // namespace ampnn::kernel
