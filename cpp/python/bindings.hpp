#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

namespace py = pybind11;

namespace ampnn {

using Array = py::array_t<double, py::array::c_style | py::array::forcecast>;

void bind_reweighting(py::module_& module);

}  // namespace ampnn
