// What training needs of each point, from the same code that serves a model.

#include "surrogate/features.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/antennae.hpp"
#include "python/bindings.hpp"
#include "surrogate/antenna_inputs.hpp"
#include "surrogate/colour_orders.hpp"
#include "surrogate/partition.hpp"
#include "surrogate/remoteness.hpp"

namespace ampnn {
namespace {

// Python sees a virtual correction at the default coupling.
constexpr double kDefaultLoop = kLoopFactor * Parameters{}.alpha_s;

void round_row(const double* values, std::size_t size, float* row) {
  std::transform(values, values + size, row, [](double x) { return static_cast<float>(x); });
}

py::tuple compute_features(const Process& process, const Array& array) {
  check_points(process, array);
  const MomentumArray momenta(array, process);
  const Features features(process);
  Array result({momenta.size(), features.size()});
  py::array_t<float> bounded({momenta.size(), features.bounded()});
  for (std::size_t i = 0; i < momenta.size(); ++i) {
    std::array<double, Features::kMaxBounded> row;
    features.compute(momenta[i], result.mutable_data(i), row.data());
    round_row(row.data(), features.bounded(), bounded.mutable_data() + i * features.bounded());
  }
  return py::make_tuple(result, features.logarithms(), bounded);
}

py::tuple colour_orders(const Process& process, int flavours, const Array& array) {
  check_points(process, array);
  const MomentumArray momenta(array, process);
  const ColourOrders orders(process, flavours);
  py::array_t<float> features({momenta.size(), orders.orders(), orders.features()});
  Array shares({momenta.size(), orders.orders()});
  Array estimates({momenta.size(), std::size_t{2}});
  for (std::size_t i = 0; i < momenta.size(); ++i) {
    std::array<double, ColourOrders::kMaxOrders * ColourOrders::kMaxFeatures> rows;
    const auto weights = orders.compute(momenta[i], rows.data());
    round_row(rows.data(), orders.orders() * orders.features(), features.mutable_data(i));
    std::copy_n(weights.shares.begin(), orders.orders(), shares.mutable_data(i));
    estimates.mutable_at(i, 0) = kDefaultLoop * weights.estimate.finite;
    estimates.mutable_at(i, 1) = kDefaultLoop * weights.estimate.single_pole;
  }
  return py::make_tuple(features, orders.logarithms(), shares, estimates);
}

py::tuple antenna_inputs(const Process& process, bool has_antennae, const Array& array,
                         const Array& mu) {
  check_points(process, array);
  const MomentumArray momenta(array, process);
  const AntennaInputs antennae(process, has_antennae);
  Array inputs({momenta.size(), antennae.size()});
  Array ratios({momenta.size(), antennae.antennae()});
  Array domain({momenta.size(), AntennaInputs::kDomainFeatures});
  for (std::size_t i = 0; i < momenta.size(); ++i) {
    antennae.compute({momenta[i], {.mu = mu.at(i)}}, inputs.mutable_data(i),
                     ratios.mutable_data() + i * antennae.antennae(), domain.mutable_data(i));
  }
  return py::make_tuple(inputs, ratios, domain);
}

// Rows of the finite part and the single pole become rows of those and the double pole.
Array shift_scale(const Process& process, int flavours, const Array& parts, const Array& ratios) {
  const ScaleDependence dependence(process, flavours);
  Array shifted({parts.shape(0), py::ssize_t{3}});
  for (py::ssize_t i = 0; i < parts.shape(0); ++i) {
    const VirtualParts moved = dependence.shifted(
        {parts.at(i, 0) / kDefaultLoop, parts.at(i, 1) / kDefaultLoop}, 2 * std::log(ratios.at(i)));
    std::ranges::transform(std::array{moved.finite, moved.single_pole, dependence.double_pole()},
                           shifted.mutable_data(i), [](double x) { return kDefaultLoop * x; });
  }
  return shifted;
}

void bind_virtuals(py::module_& module) {
  module.attr("DEFAULT_LOOP_FACTOR") = kDefaultLoop;
  module.def("colour_orders", &colour_orders);
  module.def("antenna_inputs", &antenna_inputs);
  module.def("shift_scale", &shift_scale);
  module.def("annihilation_features", [](const Process& process, const Array& array) {
    const Annihilation annihilation(process);
    return tabulate(
        process, array, Annihilation::kDomainFeatures,
        [&](Momenta momenta, double* row) { annihilation.domain_features(momenta, row); });
  });
  py::enum_<AntennaKind>(module, "AntennaKind")
      .value("A", AntennaKind::kA)
      .value("D", AntennaKind::kD)
      .value("F", AntennaKind::kF);
  module.def("antenna", [](AntennaKind kind, double s_ij, double s_jk, double s_ik, double mu2) {
    const auto [tree, ratio] = antenna(kind, s_ij, s_jk, s_ik, mu2);
    return std::pair(tree, ratio);
  });
}

}  // namespace

void bind_features(py::module_& module) {
  bind_virtuals(module);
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

}  // namespace ampnn
