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

// For the partons i, j and k, in the order that the kind names them. Any unit of mass will do.
Antenna antenna(AntennaKind kind, double s_ij, double s_jk, double s_ik, double mu_squared);

}  // namespace ampnn
