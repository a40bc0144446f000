#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <format>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "ampnn/provider.hpp"
#include "core/kinematics.hpp"
#include "core/normalisation.hpp"
#include "core/text.hpp"
#include "python/bindings.hpp"
#include "sampling/phase_space.hpp"
#include "surrogate/features.hpp"
#include "surrogate/partition.hpp"
#include "surrogate/remoteness.hpp"
#include "surrogate/surrogate.hpp"

namespace ampnn {
namespace {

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

// One value for all points, or one for each.
class Parameter {
 public:
  using Argument = std::variant<double, Array>;

  Parameter(const Argument& argument, std::size_t points) : data_(std::get_if<double>(&argument)) {
    if (const auto* values = std::get_if<Array>(&argument)) {
      if (std::cmp_not_equal(values->size(), points)) throw Error("a parameter has the wrong size");
      data_ = values->data();
      step_ = 1;
    }
  }

  double operator[](std::size_t point) const { return data_[point * step_]; }

 private:
  const double* data_;
  std::size_t step_ = 0;
};

[[noreturn]] void fail_at(std::size_t point, const Error& error) {
  throw Error(std::format("point {}: {}", point, error.what()));
}

py::tuple evaluate(const Provider& provider, const Array& array, const Parameter::Argument& mu,
                   const Parameter::Argument& alpha_s, const Parameter::Argument& alpha) {
  const MomentumArray momenta(array, provider.process());
  const std::array parameter = {Parameter(mu, momenta.size()), Parameter(alpha_s, momenta.size()),
                                Parameter(alpha, momenta.size())};
  const std::vector shape(array.shape(), array.shape() + array.ndim() - 2);
  Array value(shape);
  Array error(shape);
  const bool has_poles = !provider.process().is_loop_induced();
  std::array<std::optional<Array>, 2> poles;
  std::array<double*, 2> pole_data{};
  for (std::size_t i = 0; has_poles && i < poles.size(); ++i) {
    pole_data[i] = poles[i].emplace(shape).mutable_data();
  }
  py::array_t<bool> in_domain(shape);
  double* values = value.mutable_data();
  double* errors = error.mutable_data();
  bool* flags = in_domain.mutable_data();

  // Other threads run meanwhile. Ctrl-C is seen between slices, which keeps long jobs stoppable.
  constexpr std::size_t kChunk = 48;
  constexpr std::chrono::milliseconds kSlice(100);
  std::array<Point, kChunk> points;
  std::array<Result, kChunk> results;
  for (std::size_t first = 0; first < momenta.size();) {
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    const py::gil_scoped_release unlocked;
    const auto deadline = std::chrono::steady_clock::now() + kSlice;
    for (; first < momenta.size() && std::chrono::steady_clock::now() < deadline; first += kChunk) {
      const std::size_t count = std::min(kChunk, momenta.size() - first);
      for (std::size_t i = 0, at = first; i < count; ++i, ++at) {
        points[i] = {momenta[at], {parameter[0][at], parameter[1][at], parameter[2][at]}};
      }
      try {
        provider.evaluate({points.data(), count}, {results.data(), count});
      } catch (const InvalidPoint& invalid) {
        fail_at(first + invalid.index(), invalid);
      }
      for (std::size_t i = 0; i < count; ++i) {
        values[first + i] = results[i].value;
        errors[first + i] = results[i].error;
        flags[first + i] = results[i].in_domain;
        if (!has_poles) continue;
        pole_data[0][first + i] = results[i].single_pole;
        pole_data[1][first + i] = results[i].double_pole;
      }
    }
  }
  return py::make_tuple(value, error, in_domain, poles[0], poles[1]);
}

void check_points(const Process& process, const Array& array) {
  const MomentumArray momenta(array, process);
  for (std::size_t i = 0; i < momenta.size(); ++i) {
    try {
      check_momenta(process, momenta[i]);
    } catch (const Error& error) {
      fail_at(i, error);
    }
  }
}

py::tuple compute_features(const Process& process, const Array& array) {
  check_points(process, array);
  const MomentumArray momenta(array, process);
  const Features features(process);
  Array result({momenta.size(), features.size()});
  py::array_t<float> bounded({momenta.size(), features.bounded()});
  for (std::size_t i = 0; i < momenta.size(); ++i) {
    features.compute(momenta[i], result.mutable_data(i),
                     bounded.mutable_data() + i * features.bounded());
  }
  return py::make_tuple(result, features.logarithms(), bounded);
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

Array replica_ratios(const Provider& provider, const Array& array) {
  return tabulate(provider.process(), array, provider.description().replicas,
                  [&](Momenta momenta, double* row) {
                    std::ranges::copy(provider.replica_ratios({momenta, {}}), row);
                  });
}

py::array_t<bool> accept(const Cuts& cuts, const Process& process, const Array& array) {
  const MomentumArray momenta(array, process);
  py::array_t<bool> result(static_cast<py::ssize_t>(momenta.size()));
  for (std::size_t i = 0; i < momenta.size(); ++i)
    result.mutable_at(i) = cuts.accept(process, momenta[i]);
  return result;
}

py::tuple generate(const PhaseSpace& space, const Array& random) {
  if (random.ndim() != 2 || static_cast<std::size_t>(random.shape(1)) != space.dimensions()) {
    throw Error("the random numbers must have the shape (points, dimensions)");
  }
  const std::size_t size = random.shape(0);
  const std::size_t legs = space.process().legs();
  Array momenta({size, legs, std::size_t{4}});
  Array weights(random.shape(0));
  for (std::size_t i = 0; i < size; ++i) {
    weights.mutable_at(i) =
        space.generate({random.data(i), space.dimensions()},
                       {reinterpret_cast<Momentum*>(momenta.mutable_data(i)), legs});
  }
  return py::make_tuple(momenta, weights);
}

void bind_providers(py::module_& module) {
  py::class_<Process>(module, "Process")
      .def(py::init<std::string_view>())
      .def_property_readonly("codes", &Process::codes)
      .def_property_readonly("legs", &Process::legs)
      .def_property_readonly("masses", &Process::masses)
      .def_property_readonly("partons", &Process::partons)
      .def_property_readonly("is_loop_induced", &Process::is_loop_induced)
      .def_property_readonly("constants", &Process::constants)
      .def_property_readonly("blha_constants", &Process::blha_constants)
      .def_property_readonly("legs_str", &Process::legs_str)
      .def_property_readonly("names_str", &Process::names_str)
      .def("require_loop_induced", &Process::require_loop_induced)
      .def("with_constants", &Process::with_constants)
      .def_property_readonly("alpha_s_power", &Process::alpha_s_power)
      .def_property_readonly("alpha_power", &Process::alpha_power)
      .def("is_equivalent", &Process::is_equivalent)
      .def("__str__", &Process::str);
  py::class_<Description>(module, "Description")
      .def_readonly("name", &Description::name)
      .def_readonly("identity", &Description::identity)
      .def_readonly("light_flavours", &Description::light_flavours)
      .def_readonly("engine", &Description::engine)
      .def_readonly("replicas", &Description::replicas)
      .def_readonly("note", &Description::note);
  py::class_<Comparison>(module, "Comparison")
      .def(py::init<Process, std::vector<double>>())
      .def_property_readonly("agrees", &Comparison::agrees)
      .def_readonly("is_constant", &Comparison::is_constant)
      .def_readonly("factor", &Comparison::factor)
      .def_readonly("text", &Comparison::text);
  py::classh<Provider>(module, "Provider")
      .def_property_readonly("process", &Provider::process)
      .def_property_readonly("description", &Provider::description)
      .def_property_readonly("loop_content", &Provider::loop_content)
      .def("evaluate", &evaluate)
      .def("replica_ratios", &replica_ratios);
  py::classh<Surrogate, Provider>(module, "Surrogate")
      .def(py::init(&Surrogate::load))
      .def_property_readonly("metadata", &Surrogate::metadata);
  module.def("exact", &exact_provider);
  module.def("external", &external_provider, py::call_guard<py::gil_scoped_release>());
  module.def("is_diphoton", &is_diphoton);
  module.def("coupling_factor", [](const Process& process, double alpha_s, double alpha) {
    return coupling_factor(process, {.alpha_s = alpha_s, .alpha = alpha});
  });
  module.def("envelope", &envelope_provider);
  module.def("has_exact", &has_exact_provider);
  module.def("shipped_model", &shipped_model);
  module.def("is_shipped", &is_shipped);
  module.def("instruction_sets", &instruction_sets);
  module.def("check_momenta", &check_points);

  constexpr Parameters kDefaults;
  module.attr("DEFAULT_MU") = kDefaults.mu;
  module.attr("DEFAULT_ALPHA_S") = kDefaults.alpha_s;
  module.attr("DEFAULT_ALPHA") = kDefaults.alpha;
  module.attr("EXACT_LIGHT_FLAVOURS") = kExactLightFlavours;
}

void bind_features(py::module_& module) {
  module.attr("SPREAD_GROWTH") = Remoteness::kSpreadGrowth;
  module.def("features", &compute_features);
  module.def("lab_features", [](const Process& process, const Array& array) {
    return tabulate(process, array, lab_feature_count(process.legs()), &lab_features);
  });
  module.def("fks_weights", [](const Process& process, const Array& array) {
    return tabulate(process, array, fks_pair_count(process.legs()), &fks_weights);
  });
  module.def("smallest_y", [](const Process& process, const Array& array) {
    const auto fill = [](Momenta momenta, double* y) { *y = smallest_y(momenta); };
    return tabulate(process, array, 1, fill).reshape({-1});
  });
}

void bind_sampling(py::module_& module) {
  py::class_<Cuts>(module, "Cuts")
      .def(py::init<double, double, double, double, double, double, double, double, double,
                    double>(),
           py::kw_only(), py::arg("leading_photon_pt"), py::arg("photon_pt"), py::arg("photon_eta"),
           py::arg("diphoton_mass"), py::arg("isolation_radius"), py::arg("isolation_epsilon"),
           py::arg("jet_pt"), py::arg("jet_eta"), py::arg("jet_radius"), py::arg("separation"))
      .def("accept", &accept);
  py::enum_<Mapping>(module, "Mapping")
      .value("FLAT", Mapping::kFlat)
      .value("COLLIDER", Mapping::kCollider);
  py::class_<PhaseSpace>(module, "PhaseSpace")
      .def(py::init<Process, double, Cuts, Mapping>())
      .def_property_readonly("dimensions", &PhaseSpace::dimensions)
      .def("generate", &generate);
}

}  // namespace
}  // namespace ampnn

PYBIND11_MODULE(_core, module) {
  py::register_exception<ampnn::Error>(module, "AmpnnError", PyExc_ValueError);
  ampnn::bind_providers(module);
  ampnn::bind_features(module);
  ampnn::bind_sampling(module);
  ampnn::bind_reweighting(module);
  module.def("checksum", &ampnn::checksum);
  module.attr("MODEL_FORMAT_VERSION") = ampnn::kModelFormatVersion;
  module.attr("VERSION") = AMPNN_VERSION;
}
