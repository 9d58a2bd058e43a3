/* Times M4RI's eliminations over F2 for benchmarks/rank.py, which compiles this file. */

#include <m4ri/m4ri.h>
#include <time.h>

enum { METHODS = 4 };

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

/* Each method stops at an echelon form, not a reduced one, since that is enough for the rank. */
static void eliminate(int method, mzd_t *A, mzp_t *P, mzp_t *Q) {
    switch (method) {
    case 0: mzd_echelonize_m4ri(A, 0, 0); break;
    case 1: mzd_echelonize_pluq(A, 0); break;
    case 2: mzd_echelonize(A, 0); break;
    default: mzd_ple(A, P, Q, 0);
    }
}

/* CPU seconds a matrix for the fastest method, on `count` uniform matrices that are made before the clock starts. */
double fastest_elimination(int rows, int columns, int count) {
    mzd_t **matrices = malloc(count * sizeof *matrices);
    mzp_t *P = mzp_init(rows), *Q = mzp_init(columns);
    double best = INFINITY;
    for (int method = 0; method < METHODS; method++) {
        for (int i = 0; i < count; i++) {
            matrices[i] = mzd_init(rows, columns);
            mzd_randomize(matrices[i]);
        }
        double start = now();
        for (int i = 0; i < count; i++) eliminate(method, matrices[i], P, Q);
        best = fmin(best, (now() - start) / count);
        for (int i = 0; i < count; i++) mzd_free(matrices[i]);
    }
    mzp_free(P);
    mzp_free(Q);
    free(matrices);
    return best;
}
