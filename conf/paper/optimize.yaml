additive:
  keys:
    objective: [uniform, exponential, pareto, sparse]
    design: fixed_size
    n: 40
    k: 5
    N: [10, 20, 30, 40, 60, 80, 160, 320, 640]
    optimizer: [average_weight, inversion, nnls, best_sample, random]
    trials: 300
  quick: {trials: 10, N: [20, 40, 160]}
  figures: {ratio: ratio_additive, learned: learned_exactly}

noisy:
  keys:
    objective: uniform
    design: [bernoulli, fixed_size]
    n: 40
    k: 5
    noise: [0.1, 1]
    N: [10, 20, 30, 40, 60, 80, 160, 320, 640]
    optimizer: [average_weight, inversion, ridge, nnls, random]
    trials: 200
  quick: {trials: 10, N: [20, 40, 160], design: fixed_size}
  figures: {ratio: ratio_noisy}

submodular:
  keys:
    objective: [square_root, capped, les_miserables_facilities]
    design: fixed_size
    n: 40
    k: 4
    N: [n//2, n, 2*n, 4*n, 8*n]
    optimizer: [average_weight, inversion, inversion_squared, balcan_harvey, best_sample, random]
    trials: 100
  quick: {trials: 4, N: [n, 4*n]}
  figures: {ratio: ratio_submodular}

counterexample:
  keys:
    objective: hidden_prize
    design: fixed_size
    k: 10
    N: [10, 20, 40, 80, 160, 320]
    optimizer: [average_weight, inversion_squared, best_sample, random]
    trials: 200
  quick: {trials: 10, N: [20, 160]}
  figures: {ratio: ratio_counterexample}

networks:
  keys:
    objective: [karate, southern_women, les_miserables]
    design: fixed_size
    k: 4
    N: [n, 2*n, 4*n, 8*n, 16*n]
    optimizer: [average_weight, inversion, coverage_fit, best_sample, random]
    trials: 40
  quick: {trials: 2, N: [n, 8*n]}
  figures: {ratio: ratio_networks}
