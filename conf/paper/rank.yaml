# Each entry is one run of the study: its keys, what preset=quick changes, and the figures that it gives to the
# paper, with their names there.
curves:
  keys: {design: [bernoulli, fixed_size], n: 32, k: [3, 15], N: "range(n, 6*n+1)", trials: 1e5}
  quick: {trials: 500, N: "range(n, 6*n+1, 8)"}
  figures: {full_rank: full_rank}

failure:
  keys: {design: [bernoulli, fixed_size], n: 10, p: 1/2, N: "range(n, 5*n+1)", trials: 3e6}
  quick: {trials: 1e4}
  figures: {failure: failure}

square:
  keys: {n: [1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 48, 64], N: n, trials: 1e5}
  quick: {trials: 500}
  figures: {full_rank: square}

by_size:
  keys: {design: [bernoulli, fixed_size], n: 32, k: "range(1, 32)", N: n, trials: 5000}
  quick: {trials: 200, k: "range(1, 32, 5)"}
  figures: {rows_needed_k: rows_needed_k}

by_columns:
  keys: {design: [bernoulli, fixed_size], n: [8, 16, 32, 64, 128], k: 3, N: n, trials: 2000}
  quick: {trials: 200, n: [8, 16, 32]}
  figures: {rows_needed_n: rows_needed_n}

phase:
  keys: {n: 32, p: "range(0.02, 0.99, 0.02)", N: n, trials: 2000}
  quick: {trials: 100, p: "range(0.1, 0.95, 0.1)"}
  figures: {phase: phase}

causes:
  keys: {design: [bernoulli, fixed_size], n: 16, k: 3, N: "range(16, 42, 2)", causes: true, trials: 1e4}
  quick: {trials: 200, N: [16, 24, 32]}
  figures: {causes: causes}
