/* ampnn's BLHA library: versions 1 (arXiv:1001.1307) and 2 (arXiv:1308.3462) of the accord.
 *
 * No function exits or throws. A failure prints its cause to standard error and keeps it for
 * ampnn_last_error. Evaluation is safe from several threads; starting and setting parameters must
 * not overlap with it. */
#ifndef AMPNN_OLP_H
#define AMPNN_OLP_H

#ifdef __cplusplus
extern "C" {
#endif

/* Reads an order file or a contract, in place of any earlier one. The status is 1 or 0. */
void OLP_Start(const char* contract, int* status);
/* Signs an order file. The status is 1 if every line was accepted, or else 0. */
void OLP_Order(const char* order, const char* contract, int* status);
void OLP_Info(char name[15], char version[15], char message[255]);
/* The status is 1 (set), 0 (refused) or 2 (ignored). */
void OLP_SetParameter(const char* key, const double* re, const double* im, int* status);
/* The same, from text such as "mZ=91.1876". */
void OLP_Option(const char* assignment, int* status);
void OLP_PrintParameter(const char* file);

/* Momenta are (E, px, py, pz, m) for each leg. A failure gives NaN, with an accuracy of 1.
 * A virtual correction gives its double pole, single pole and finite part over the Born, then 1. */
void OLP_EvalSubProcess2(const int* label, const double* momenta, const double* mu, double* result,
                         double* accuracy);
void OLP_EvalSubProcess(int label, const double* momenta, double mu, const double* alpha_s,
                        double* result);

/* What BLHA cannot carry. Those that return a count or a status return 0 on failure. */

/* The cause of this thread's latest failure. */
const char* ampnn_last_error(void);
/* Leaves the reporting of failures to the caller. */
void ampnn_silence_errors(void);

/* Adds the one process of an order, given as text, and returns its label. */
int ampnn_add_process(const char* order);
/* Whether a model, by name or path, was trained for a process: 1 if so, and -1 if not. */
int ampnn_model_serves(const char* model, const char* process);

struct ampnn_process_info {
  const char* summary;  /* the model, its engine and the loop content, for people */
  const char* identity; /* changes whenever the values do */
  int alpha_s_power, alpha_power;
  unsigned long long outside_domain; /* points so far outside the training domain */
  unsigned long long unanswered;     /* those of them with no stable exact value either */
};
/* The strings last until the next OLP_Start. */
int ampnn_describe(int label, struct ampnn_process_info* info);

/* exact / served at a point; NaN if the exact value is unstable. */
int ampnn_exact_ratio(int label, const double* momenta, double* ratio);

/* Fills `ratios` with each replica's value over the served one, and returns how many replicas there
 * are: at most AMPNN_MAX_REPLICAS. A value from the exact amplitude has ratios of 1, and a process
 * with no model has a single one. Null momenta ask only for the count. */
#define AMPNN_MAX_REPLICAS 64
int ampnn_replica_ratios(int label, const double* momenta, double* ratios);

/* Draws a leading-colour order of the parton legs, from a uniform random number. Fills `legs`,
 * counted from 0, and returns how many there are. */
int ampnn_colour_order(int label, const double* momenta, double random, int* legs);

#ifdef __cplusplus
}
#endif

#endif
