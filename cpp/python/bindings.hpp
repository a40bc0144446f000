#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <format>
#include <string>
#include <utility>

#include "ampnn/error.hpp"
#include "ampnn/provider.hpp"
#include "core/kinematics.hpp"

namespace py = pybind11;

namespace ampnn {

using Array = py::array_t<double, py::array::c_style | py::array::forcecast>;

// A view of a (..., legs, 4) array as a list of points.
class MomentumArray {
 public:
  MomentumArray(const Array& array, const Process& process)
      : data_(reinterpret_cast<const Momentum*>(array.data())),
        legs_(process.legs()),
        size_(array.size() / (4 * legs_)) {
    const py::ssize_t rank = array.ndim();
    if (rank < 2 || std::cmp_not_equal(array.shape(rank - 2), legs_) ||
        array.shape(rank - 1) != 4) {
      throw Error(std::format("momenta for {} must have the shape (..., {}, 4), not {}",
                              process.str(), legs_,
                              py::str(array.attr("shape")).cast<std::string>()));
    }
  }

  std::size_t size() const { return size_; }
  Momenta operator[](std::size_t point) const { return {data_ + point * legs_, legs_}; }

 private:
  const Momentum* data_;
  std::size_t legs_, size_;
};

[[noreturn]] inline void fail_at(std::size_t point, const Error& error) {
  throw Error(std::format("point {}: {}", point, error.what()));
}

inline void check_points(const Process& process, const Array& array) {
  const MomentumArray momenta(array, process);
  for (std::size_t i = 0; i < momenta.size(); ++i) {
    try {
      check_momenta(process, momenta[i]);
    } catch (const Error& error) {
      fail_at(i, error);
    }
  }
}

// One row of `width` numbers for each point.
template <typename Fill>
Array tabulate(const Process& process, const Array& array, std::size_t width, const Fill& fill) {
  check_points(process, array);
  const MomentumArray momenta(array, process);
  Array table({momenta.size(), width});
  for (std::size_t i = 0; i < momenta.size(); ++i) {
    fill(momenta[i], table.mutable_data() + i * width);
  }
  return table;
}

void bind_evaluation(py::classh<Provider>& provider);
void bind_features(py::module_& module);
void bind_sampling(py::module_& module);
void bind_reweighting(py::module_& module);

}  // namespace ampnn
