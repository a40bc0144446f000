/* Calls OLP_EvalSubProcess2 once for each point, as a generator does, with no Python in between. */
#include <stddef.h>

#include "ampnn/olp.h"

void evaluate_each(const double* momenta, size_t points, size_t legs, double* slots) {
  const int label = 1;
  const double mu = 91.188;
  for (size_t i = 0; i < points; ++i) {
    double accuracy = 0;
    OLP_EvalSubProcess2(&label, momenta + i * legs * 5, &mu, slots + 4 * i, &accuracy);
  }
}
