#pragma once

#include <cstdint>

// The three-parton antenna functions of arXiv:hep-ph/0505111, at leading colour.
namespace ampnn {

enum class AntennaKind : std::uint8_t {
  kA,  // quark, gluon, antiquark
  kD,  // quark, gluon, gluon
  kF,  // three gluons
};

struct Antenna {
  double tree;
  // The finite part of the one-loop antenna at the scale mu, with that of its poles (equation 2 of
  // arXiv:2302.04005), over the tree.
  double ratio;
};

// A pair's share y of an antenna's mass squared, with the functions of it that occur at one loop.
struct PairShare {
  double y, logarithm, dilogarithm;  // the last is Li2(1 - y)

  static PairShare of(double y, double logarithm);
};

// The function R, which is the finite part of a box with one massive leg.
double box(const PairShare& a, const PairShare& b);

// For the partons i, j and k, in the order that the kind names them. Any unit of mass will do.
Antenna antenna(AntennaKind kind, double s_ij, double s_jk, double s_ik, double mu_squared);

}  // namespace ampnn
