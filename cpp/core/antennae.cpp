#include "core/antennae.hpp"

#include <array>
#include <cmath>

#include "core/pair_share.hpp"

namespace ampnn {
namespace {

// The single poles of Catani's operators, by the partons at the ends of a dipole.
constexpr double kQuarkQuark = 3.0 / 4;
constexpr double kQuarkGluon = 5.0 / 6;
constexpr double kGluonGluon = 11.0 / 12;

using Share = PairShare<double>;

// The finite part of 2 Re I(1) for a timelike dipole, given ln(mu^2 / s).
double singularity_operator(double single_pole, double logarithm) {
  return 3.5 * kZeta2 - 2 * single_pole * logarithm - logarithm * logarithm / 2;
}

// In units of 1 / s_ijk. The one-loop antenna is `factor` times the tree, plus `rest`.
struct Terms {
  double tree, factor, rest;
};

// A dipole's singularity operator, with the single logarithm that the finite part has for it.
double dipole(double single_pole, const Share& pair, double scale) {
  return singularity_operator(single_pole, scale - pair.logarithm) -
         2 * single_pole * pair.logarithm;
}

Terms antenna_a(const Share& ij, const Share& jk, const Share& ik, double scale) {
  const auto half = [&](const Share& a, const Share& b) {
    const double others = b.y + ik.y;
    return others / (2 * a.y) - a.y / (2 * (a.y + ik.y)) +
           a.logarithm * (2 - a.y * b.y / (2 * others * others) + 2 * (a.y - b.y) / others);
  };
  return {.tree = (ij.y * ij.y + jk.y * jk.y + 2 * ik.y) / (ij.y * jk.y),
          .factor = dipole(kQuarkGluon, ij, scale) + dipole(kQuarkGluon, jk, scale) -
                    singularity_operator(kQuarkQuark, scale) - box(ij, jk),
          .rest = 1 + half(ij, jk) + half(jk, ij)};
}

Terms antenna_d(const Share& ij, const Share& jk, const Share& ik, double scale) {
  const auto half = [&](double a, double b) {
    return 2 * b / (a * jk.y) + jk.y * (b + jk.y) / a + a * b / jk.y;
  };
  return {.tree = half(ij.y, ik.y) + half(ik.y, ij.y) + 5 + jk.y,
          .factor = dipole(kQuarkGluon, ij, scale) + dipole(kQuarkGluon, ik, scale) +
                    dipole(kGluonGluon, jk, scale) - 2 * singularity_operator(kQuarkGluon, scale) -
                    box(ij, jk) - box(ik, jk) - box(ij, ik),
          .rest = 1 / (3 * jk.y)};
}

Terms antenna_f(const Share& ij, const Share& jk, const Share& ik, double scale) {
  Terms terms{.tree = 8, .factor = -2 * singularity_operator(kGluonGluon, scale), .rest = 1.0 / 3};
  const auto add = [&](const Share& a, const Share& b, const Share& c) {
    terms.tree += 2 * (a.y / (b.y * c.y) + b.y * c.y / a.y);
    terms.factor += dipole(kGluonGluon, a, scale) - box(b, c);
    terms.rest += 1 / (3 * a.y);
  };
  add(ij, jk, ik);
  add(jk, ik, ij);
  add(ik, ij, jk);
  return terms;
}

}  // namespace

Antenna antenna(AntennaKind kind, double s_ij, double s_jk, double s_ik, double mu_squared) {
  const double s_ijk = s_ij + s_jk + s_ik;
  const double scale = std::log(mu_squared / s_ijk);
  constexpr std::array kFunctions = {antenna_a, antenna_d, antenna_f};
  const auto share = [&](double s) { return Share::of(s / s_ijk, std::log(s / s_ijk)); };
  const Terms terms =
      kFunctions[static_cast<std::size_t>(kind)](share(s_ij), share(s_jk), share(s_ik), scale);
  // The last term takes the coupling from the antenna's mass to mu.
  return {terms.tree / s_ijk, terms.factor + terms.rest / terms.tree + 11.0 / 6 * scale};
}

}  // namespace ampnn
