#pragma once

#include <cstddef>

#include "ampnn/momentum.hpp"

// What the methods of arXiv:2106.09474 need of a point, besides its lab-frame momenta.
namespace ampnn {

// The smallest s_ij / s. A point is divergent if this is below y_p.
double smallest_y(Momenta momenta);

// Every pair of legs but the incoming one, in the order (1,3), (1,4), ..., (2,3), ...
constexpr std::size_t fks_pair_count(std::size_t legs) { return legs * (legs - 1) / 2 - 1; }
// S_ij for each pair: proportional to 1 / s_ij, with a sum of one.
void fks_weights(Momenta momenta, double* weights);

// What fixes the frame and the overall scale, and so bounds the domain of networks that see
// lab-frame momenta: ln E and cos(theta) of each beam, then ln pT and eta of each outgoing leg.
constexpr std::size_t lab_feature_count(std::size_t legs) { return 2 * legs; }
void lab_features(Momenta momenta, double* features);

}  // namespace ampnn
