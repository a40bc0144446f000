#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cstddef>
#include <span>

#include "ampnn/provider.hpp"
#include "core/lanes.hpp"

namespace ampnn {

// The points that share a Real, which moves their numbers between rows and lanes. Spare lanes
// repeat the last point.
template <typename Real>
class Block {
 public:
  static std::size_t count(std::size_t points) { return (points - 1) / kLanes<Real> + 1; }

  Block(std::size_t index, std::size_t points)
      : first_(index * kLanes<Real>), size_(std::min(kLanes<Real>, points - first_)) {}

  // From the function that gives a point's value.
  template <typename Get>
  Real read(const Get& get) const {
    return gather<Real>([&](std::size_t i) -> double { return get(point(i)); });
  }

  // Calls visit(point, lane).
  template <typename Visit>
  void for_each(const Visit& visit) const {
    for (std::size_t i = 0; i < size_; ++i) visit(first_ + i, i);
  }

  MomentaOf<Real> read_momenta(std::span<const Point> points,
                               std::array<FourVector<Real>, kMaxLegs>& storage) const {
    const std::size_t legs = points[0].momenta.size();
    for (std::size_t leg = 0; leg < legs; ++leg) {
      const auto component = [&](double Momentum::* member) {
        return read([&](std::size_t i) { return points[i].momenta[leg].*member; });
      };
      storage[leg] = {component(&Momentum::e), component(&Momentum::x), component(&Momentum::y),
                      component(&Momentum::z)};
    }
    return {storage.data(), legs};
  }

  // To rows[point][value].
  [[gnu::flatten]] void write(std::span<const Real> values, float* rows) const {
    constexpr std::size_t kSide = kLanes<Real>;
    const std::size_t width = values.size();
    if (kSide == 1 || width < kSide) {
      return for_each([&](std::size_t point, std::size_t i) {
        for (std::size_t k = 0; k < width; ++k) {
          rows[point * width + k] = static_cast<float>(lane(values[k], i));
        }
      });
    }
    using Square = Eigen::Matrix<double, kSide, kSide>;
    for (std::size_t next = 0; next < width; next += kSide) {
      const std::size_t k = std::min(next, width - kSide);
      Square square = Square::Map(reinterpret_cast<const double*>(&values[k]));
      square.transposeInPlace();
      for_each([&](std::size_t point, std::size_t i) {
        const auto column = square.col(static_cast<Eigen::Index>(i));
        Eigen::Vector<float, kSide>::Map(rows + point * width + k) = column.template cast<float>();
      });
    }
  }

 private:
  std::size_t point(std::size_t lane) const { return first_ + std::min(lane, size_ - 1); }

  std::size_t first_, size_;
};

}  // namespace ampnn
