density:
  keys: {design: [bernoulli, fixed_size], n: [8, 16, 32], p: [1/8, 1/4, 5/16, 3/8, 1/2, 5/8, 3/4], trials: 640//n}
  quick: {n: [8, 16], p: [1/4, 1/2, 3/4], trials: 3}
  figures: {error: rnnsvd_error, exact_fits: rnnsvd_exact_fits}

tall:
  keys: {design: [bernoulli, fixed_size], n: 16, p: 1/2, N: [n, 5*n//4, 3*n//2, 2*n, 4*n, 8*n, 16*n], trials: 16}
  quick: {N: [n, 2*n, 4*n], trials: 3}
  figures: {error: rnnsvd_rows}

solvers:
  keys: {solver: [projected, lbfgs], n: 6, p: 1/2, N: [n, 2*n, 4*n], trials: 4}
  quick: {n: 3, N: 4*n, trials: 2}
  figures: {error: rnnsvd_solvers}

picture:
  keys: {n: 16, p: 1/2, trials: 1}
  figures: {factors: rnnsvd_factors}
