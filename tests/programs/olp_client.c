/* Usage: olp_client ORDER LEGS < momenta > values, both as raw doubles.
 *
 * Calls the BLHA library as a generator would. For each point it writes the value from version 2,
 * its accuracy, the value from version 1, and how many allocations the two calls made. */
#include <stdio.h>
#include <stdlib.h>

#include "ampnn/olp.h"

static long allocations;

/* NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): glibc's own name */
void* __libc_malloc(size_t size);
void* malloc(size_t size) {
  ++allocations;
  return __libc_malloc(size);
}
/* NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming) */

int main(int argc, char** argv) {
  int status = 0;
  if (argc == 3) OLP_Start(argv[1], &status);
  if (status != 1 || allocations == 0) return 1;
  const long legs = strtol(argv[2], NULL, 10);
  const int label = 1;
  const double mu = 91.188;
  const double alpha_s = 0.118;
  OLP_SetParameter("alphas", &alpha_s, NULL, &status);
  for (;;) {
    double momenta[7][5] = {{0}};
    for (long leg = 0; leg < legs; ++leg) {
      if (fread(momenta[leg], sizeof(double), 4, stdin) != 4) return 0;
    }
    double second[4];
    double first[4];
    double accuracy = 0;
    const long before = allocations;
    OLP_EvalSubProcess2(&label, momenta[0], &mu, second, &accuracy);
    OLP_EvalSubProcess(label, momenta[0], mu, &alpha_s, first);
    const double row[4] = {second[0], accuracy, first[0], (double)(allocations - before)};
    fwrite(row, sizeof row, 1, stdout);
  }
}
