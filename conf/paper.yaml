# learnopt's own paper, which study=paper makes where no file is given. docs/paper.md describes the format.

# How many samples does it take to optimise an additive f? Its weights are uniform on (0, 1), and the budget is k.

samples_ratio:
  says: >-
    With sets of size 8 among n = 64 elements, a mean ratio of 0.9 takes \RatioInversion samples by inversion,
    and \RatioAverage by average weight.
  study: threshold
  check: E(ratio) >= 0.9
  optimizer: [inversion, average_weight]
  design: fixed_size
  n: [16, 24, 32, 48, 64]
  k: 8
  precision: 0.1
  fit: a*n + b
  quick: {n: [12, 64], trials: 256}
  figure: {log: none}
  tables: {samples_ratio: {of: threshold}, samples_ratio_fit: {of: fit}}
  numbers:
    RatioInversion: {column: estimate, n: 64, optimizer: inversion}
    RatioAverage: {column: estimate, n: 64, optimizer: average_weight}

samples_inversion:
  says: >-
    With sets of size 8 among n = 48 elements, inversion is optimal in half the trials from \HalfInversion samples on.
    For 90% of trials it takes about n samples: \OptimalInversion at n = 64.
  study: threshold
  check: P(optimal) >= share
  share: [0.5, 0.9]
  design: fixed_size
  n: [16, 24, 32, 48, 64]
  k: [4, 8]
  precision: 0.1
  fit: C*n**a
  quick: {n: [48, 64], k: 8, trials: 256}
  figure: {ylabel: samples $N$ for the best set}
  tables: {samples_inversion: {of: threshold}, samples_inversion_fit: {of: fit}}
  numbers:
    HalfInversion: {column: estimate, n: 48, k: 8, share: 0.5}
    OptimalInversion: {column: estimate, n: 64, k: 8, share: 0.9}

samples_average_weight:
  says: >-
    Average weight needs far more samples to be optimal in half the trials. For sets of size 8 and the values of n
    in the figure, a fitted power of n has the exponent \AveragePower.
  study: threshold
  check: P(optimal) >= 0.5
  optimizer: average_weight
  design: fixed_size
  n: [16, 24, 32, 48]
  k: 8
  precision: 0.2
  fit: C*n**a
  quick: {n: [10, 12, 14], trials: 256}
  tables: {samples_average_weight: {of: threshold}, samples_average_weight_fit: {of: fit}}
  numbers:
    AveragePower: {table: fit, column: estimate, parameter: a}

samples_average_weight_k:
  study: threshold
  check: P(optimal) >= 0.5
  optimizer: average_weight
  design: fixed_size
  n: 16
  k: [4, 8, 12]
  precision: 0.2
  quick: {k: [4, 8], trials: 256}
  figure: {ylim: [0, none]}

optimal_average_weight:
  says: >-
    For the values of n in the figure, the chance that average weight is optimal follows one curve in N/n³.
    At n = 16 and N = 2n³ it is \CubicAverage.
  study: measure
  of: P(optimal)
  optimizer: average_weight
  design: fixed_size
  n: [16, 24, 32]
  k: 8
  c: [1/64, 1/16, 1/4, 1, 2]
  N: c*n**3
  trials: 400
  quick: {n: [16, 24], trials: 20}
  figure: {x: c, series: n, log: x, xlabel: $N/n^3$}
  numbers:
    CubicAverage: {column: estimate, n: 16, c: 2}

optimal_inversion:
  says: >-
    Inversion need not see every element. With N = 5n/4 sets of size 4 among n = 2048 elements, it is optimal in a
    share \LinearInversion of the trials.
  study: measure
  of: P(optimal)
  design: fixed_size
  n: [64, 256, 2048]
  k: 4
  N: 5*n/4
  trials: ceil(8000/sqrt(n))
  quick: {n: [64, 2048], trials: 10}
  figure:
    overlay: (1 - exp(-5))**4
    labels: [measured, 'best four all seen, as $n \to \infty$']
    ylim: [0.9, 1]
  numbers:
    LinearInversion: {column: estimate, n: 2048}

# The rank threshold for rows of size k.

collapse:
  says: >-
    For rows of size k = 3 or 5, the probability of full rank over R is close to exp(−exp(−c)), where c = kN/n − log n.
  study: rank
  design: fixed_size
  n: [64, 256, 2048]
  k: [3, 5]
  field: R
  trials: 2000
  quick: {n: [64, 256], trials: 100}
  figure: {x: k*N/n - log(n), series: n, overlay: exp(-exp(-x)), bounds: false, xlim: [-2.5, 6]}
  tables: {rows_needed: {}}

# Sets of size k against Bernoulli sets of mean size k.

designs_samples:
  says: >-
    At n = 64 and k = 8, average weight needs \BernoulliAverage Bernoulli samples for a mean ratio of 0.9, against
    \FixedAverage of a fixed size. Centring removes that cost: it needs \BernoulliCentred Bernoulli samples.
    Inversion needs \BernoulliInversion against \FixedInversion.
  study: threshold
  check: E(ratio) >= 0.9
  optimizer: [inversion, average_weight, centred_average]
  design: [bernoulli, fixed_size]
  n: 64
  k: [4, 8, 16]
  precision: 0.1
  quick: {k: 8, trials: 256}
  figure: {x: k, series: design, log: xy, ylabel: samples $N$ for a ratio of 0.9, height: 2.8}
  numbers:
    BernoulliAverage: {column: estimate, k: 8, design: bernoulli, optimizer: average_weight}
    FixedAverage: {column: estimate, k: 8, design: fixed_size, optimizer: average_weight}
    BernoulliCentred: {column: estimate, k: 8, design: bernoulli, optimizer: centred_average}
    BernoulliInversion: {column: estimate, k: 8, design: bernoulli, optimizer: inversion}
    FixedInversion: {column: estimate, k: 8, design: fixed_size, optimizer: inversion}

designs_rank:
  says: >-
    At n = N = 32 and k = 4, rows of a fixed size have full rank over R more often than Bernoulli rows, by \RankGap.
  study: measure
  of: P(full_rank, design=fixed_size) - P(full_rank, design=bernoulli)
  n: 32
  k: [2, 3, 4, 5]
  N: range(32, 73, 2)
  field: R
  trials: 1e5
  quick: {N: [32, 48], trials: 500}
  figure: {ylabel: "Pr[full rank]: fixed size less Bernoulli"}
  numbers:
    RankGap: {column: estimate, N: 32, k: 4}

# Learning against optimising. Both measurements are 1 at best. Samples have 10 elements for hidden_prize, and else 4.

learning:
  says: >-
    Neither learning nor optimising implies the other. From 8n samples, inversion predicts the hidden prize on nearly all
    sets, and reaches a ratio of \PrizeRatio. For the doubling function its ratio is \DoublingRatio, and the reciprocal of its
    PMAC factor is only \DoublingLearned.
  study: measure
  of: [E(ratio), "Q(1/pmac_factor, 0.5)"]
  objective: [hidden_prize, karate, les_miserables, doubling]
  design: fixed_size
  k: 10 if n == 20 else 4
  c: [1, 2, 4, 8, 16]
  N: c*n
  trials: 100
  quick: {c: [2, 8], objective: [hidden_prize, doubling], trials: 10}
  figure:
    x: c
    series: of
    panels: objective
    log: x
    xlabel: $N/n$
    ylim: [-0.05, 1.05]
    title: inversion, from samples of one size
    ylabel: quality (1 is perfect)
    labels: ["optimising: mean ratio", "learning: median of 1/(PMAC factor)"]
  numbers:
    PrizeRatio: {column: estimate, objective: hidden_prize, c: 8, of: E(ratio)}
    DoublingRatio: {column: estimate, objective: doubling, c: 8, of: E(ratio)}
    DoublingLearned: {column: estimate, objective: doubling, c: 8, of: "Q(1/pmac_factor, 0.5)"}

bracket:
  says: >-
    The share of fresh sets outside Balcan and Harvey's bracket comes close to its bound n/(N + 1). For the karate club
    at N = 8n it is \OutsideBracket, against 0.1245.
  study: measure
  of: E(mean(not prediction <= truth <= sqrt(n+1)*prediction))
  optimizer: balcan_harvey
  objective: [doubling, karate, les_miserables]
  design: fixed_size
  k: 4
  N: [n, 2*n, 4*n, 8*n, 16*n]
  trials: 200
  quick: {objective: karate, N: [2*n, 8*n], trials: 4}
  figure: {x: N, series: objective, log: xy, overlay: n/(N + 1), ylabel: share of sets outside the bracket}
  numbers:
    OutsideBracket: {column: estimate, objective: karate, N: 8*n}

# The worst monotone submodular function for ranking by average weight.

worst_case:
  says: >-
    With infinitely many samples of size 4 among 24 elements, average weight can reach as little as \WorstRatio of the optimum.
    The draft promises 1/√(n + 1) = 0.2. At curvature 1/2 the worst ratio is \WorstCurved. The figure goes on to larger n,
    beside Balkanski, Rubinstein and Singer's limit for the best optimizer.
  study: worst_case
  design: fixed_size
  n: [8, 12, 16, 24, 48, 128]
  k: [2, 3, 4]
  curvature: [0.25, 0.5, 0.75, 1]
  quick: {n: [8, 24], k: 4, curvature: [0.5, 1]}
  figure: {x: n, series: k, panels: curvature}
  numbers:
    WorstRatio: {column: ratio, n: 24, k: 4, curvature: 1}
    WorstCurved: {column: ratio, n: 24, k: 4, curvature: 0.5}

# The concentration bound for real rows: the least C with deviation ≤ max(δ, δ²) at δ = C·√(n/N), in half the trials.

constants_real:
  says: >-
    At n = 128 and N = 8n, the median of the least constant of the concentration bound is \ConstantGaussian for Gaussian
    rows and \ConstantSphere for spherical rows. For Student rows, which have heavy tails, it is \ConstantStudent.
  study: measure
  of: Q(min(deviation, sqrt(deviation))*sqrt(N/n), 0.5)
  design: [bernoulli, sphere]
  entries: [gaussian, student]
  p: 1
  n: [8, 16, 32, 64, 128]
  N: 8*n
  trials: 200
  quick: {n: [8, 128], trials: 10}
  figure:
    series: [design, entries]
    ylabel: median of the least constant $C$
    title: $N = 8n$, $t = 0$
    overlay: 2 + sqrt(1/8)
    labels: [Gaussian, Student, spherical, limit for light tails]
  numbers:
    ConstantGaussian: {column: estimate, n: 128, entries: gaussian}
    ConstantSphere: {column: estimate, n: 128, design: sphere}
    ConstantStudent: {column: estimate, n: 128, entries: student}

# Far tails, by splitting. Each C is the least with which the concentration bound holds at t = 2 and c = 1, as in the ledger.

far_concentration:
  says: >-
    The exponent c = 1 of the concentration bound does not last into the far tail. It falls to about 0.6 for Gaussian
    rows and for p = 1/4, and to about 0.4 for p = 1/2.
  study: tail
  of:
    - P(min(deviation, sqrt(deviation))*sqrt(N) - 0.13*sqrt(n) >= t, p=1/4)
    - P(min(deviation, sqrt(deviation))*sqrt(N) - 0.76*sqrt(n) >= t, p=1/2)
    - P(min(deviation, sqrt(deviation))*sqrt(N) - 1.96*sqrt(n) >= t, entries=gaussian, p=1)
  n: 8
  N: 8*n
  t: range(2, 11)
  quick: {t: [2, 3], precision: 0.5}
  figure:
    x: t
    series: [of, p]
    ylabel: $\Pr[\mathrm{deviation} \ge \max(\delta, \delta^2)]$
    title: $n = 8$, $N = 64$
    ylim: [1e-35, 1]
    overlay: [2*exp(-t**2), 2*exp(-0.4*t**2)]
    labels: ["$p = 1/4$, $C = 0.13$", "$p = 1/2$, $C = 0.76$", "Gaussian, $C = 1.96$", '$2\,\exp(-t^2)$', '$2\,\exp(-0.4\,t^2)$']

far_hoeffding:
  says: The corrected Hoeffding bound is too high by a factor that grows with the error, to about a thousand in the figure.
  study: tail
  of: P(abs(estimate - weight) >= t, given=count > 0)
  objective: light_and_heavy
  p: [1/2, 3/4]
  N: 400
  t: range(0.1, 0.75, 0.1)
  quick: {t: [0.1, 0.2], precision: 0.5}
  figure:
    x: t
    series: p
    xlabel: error $t$
    ylabel: $\Pr[|\hat w_1 - w_1| \ge t]$
    title: weights 0.1 and 1, $N = 400$
    overlay: 2*(1 - p + p*exp(-2*(1-p)**2*t**2))**N
    labels: [$p = 1/2$, $p = 3/4$, corrected Hoeffding bound]

far_chernoff:
  says: With the divergence in its exponent, Chernoff's bound on the rarest element stays within a factor of about ten of the truth.
  study: tail
  of: P(min_count <= (1 - epsilon)*p*N)
  n: 4
  p: 1/4
  N: 400
  epsilon: range(0.2, 0.85, 0.1)
  quick: {N: 40, epsilon: [0.3, 0.5]}
  figure:
    x: epsilon
    ylabel: $\Pr[\mathrm{least}\ N_i \le (1 - \varepsilon) p N]$
    xlabel: $\varepsilon$
    overlay:
      - n*exp(-x**2*p*N/2)
      - n*exp(-N*((1-x)*p*log(1-x) + (1 - (1-x)*p)*log((1 - (1-x)*p)/(1-p))))
    labels: [measured, '$n\,\exp(-\varepsilon^2 p N/2)$', with the divergence]

# The draft's own questions.

rank_curves:
  study: rank
  design: [bernoulli, fixed_size]
  n: 30
  p: [0.1, 0.5]
  N: "range(n, 4*n+1)"
  trials: 1e5
  quick: {trials: 500, N: "range(n, 4*n+1, 6)"}
  figures: {full_rank: {}}
  tables: all

rank_failure:
  study: rank
  design: [bernoulli, fixed_size]
  n: 10
  p: 1/2
  N: "range(n, 5*n+1)"
  trials: 3e6
  quick: {trials: 1e4}
  figures: {failure: {}}
  tables: all

rank_square:
  study: rank
  n: [1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 48, 64]
  N: n
  trials: 1e5
  quick: {trials: 500}
  figures: {square: {of: full_rank}}
  tables: all

rank_by_size:
  study: rank
  design: [bernoulli, fixed_size]
  n: 32
  k: "range(1, 32, 2)"
  N: n
  trials: 5000
  quick: {trials: 200, k: "range(1, 32, 6)"}
  figures: {rows_needed_k: {}}
  tables: all

rank_by_columns:
  study: rank
  design: [bernoulli, fixed_size]
  n: [8, 16, 32, 64, 128]
  k: 3
  N: n
  trials: 2000
  quick: {trials: 200, n: [8, 16, 32]}
  figures: {rows_needed_n: {}}
  tables: all

rank_phase:
  study: rank
  n: 32
  p: "range(0.02, 0.99, 0.02)"
  N: n
  trials: 2000
  quick: {trials: 100, p: "range(0.1, 0.95, 0.1)"}
  figures: {phase: {}}
  tables: all

rank_causes:
  study: rank
  design: [bernoulli, fixed_size]
  n: 16
  k: 3
  N: "range(16, 42, 2)"
  causes: true
  trials: 1e4
  quick: {trials: 200, N: [16, 24, 32]}
  figures: {causes: {}}
  tables: all

tail_depth:
  study: tail
  design: [bernoulli, fixed_size]
  n: 32
  k: [7, 15]
  quick: {trials: 100, k: 15}
  figures: {tail: {}}
  tables: all

tail_square:
  study: tail
  design: [bernoulli, fixed_size]
  n: "range(8, 65, 4)"
  p: 1/2
  N: n
  field: R
  quick: {trials: 200, n: [8, 48, 64]}
  figures: {tail_square: {of: tail}}
  tables: all

spectrum_by_rows:
  study: spectrum
  design: [bernoulli, fixed_size]
  n: 32
  p: [1/8, 1/4, 1/2]
  trials: 400
  quick: {trials: 20}
  figures: {sigma_min: {}, deviation: {}}
  tables: all

spectrum_by_density:
  study: spectrum
  design: [bernoulli, fixed_size]
  n: [16, 32, 64]
  p: "range(1/16, 1, 1/8)"
  N: 8*n
  trials: 200
  quick: {trials: 10, n: 16}
  figures: {constant: {}}
  tables: all

optimize_additive:
  study: optimize
  objective: [uniform, exponential, pareto, sparse]
  design: fixed_size
  n: 40
  k: 5
  N: [10, 20, 30, 40, 60, 80, 160, 320, 640]
  optimizer: [average_weight, inversion, nnls, best_sample, random]
  trials: 300
  quick: {trials: 10, N: [20, 40, 160]}
  figures: {ratio_additive: {of: ratio}, learned_exactly: {of: learned}}
  tables: all

optimize_noisy:
  study: optimize
  objective: uniform
  design: [bernoulli, fixed_size]
  n: 40
  k: 5
  noise: [0.1, 1]
  N: [10, 20, 30, 40, 60, 80, 160, 320, 640]
  optimizer: [average_weight, inversion, ridge, nnls, random]
  trials: 200
  quick: {trials: 10, N: [20, 40, 160], design: fixed_size}
  figures: {ratio_noisy: {of: ratio}}
  tables: all

optimize_submodular:
  study: optimize
  objective: [square_root, capped, les_miserables_facilities]
  design: fixed_size
  n: 40
  k: 4
  N: [n//2, n, 2*n, 4*n, 8*n]
  optimizer: [average_weight, inversion, inversion_squared, balcan_harvey, best_sample, random]
  trials: 100
  quick: {trials: 4, N: [n, 4*n]}
  figures: {ratio_submodular: {of: ratio}}
  tables: all

optimize_counterexample:
  study: optimize
  objective: hidden_prize
  design: fixed_size
  k: 10
  N: [10, 20, 40, 80, 160, 320]
  optimizer: [average_weight, inversion_squared, best_sample, random]
  trials: 200
  quick: {trials: 10, N: [20, 160]}
  figures: {ratio_counterexample: {of: ratio, overlay: 1/sqrt(n+1)}}
  tables: all

optimize_networks:
  study: optimize
  objective: [karate, southern_women, les_miserables]
  design: fixed_size
  k: 4
  N: [n, 4*n, 16*n]
  optimizer: [average_weight, inversion, coverage_fit, best_sample]
  baseline: average_weight
  trials: 150
  quick: {trials: 2, N: [n, 4*n]}
  figures: {ratio_networks: {of: difference, ylabel: gain over average weight, height: 3}}
  tables: all

rnnsvd_density:
  study: rnnsvd
  design: [bernoulli, fixed_size]
  n: [8, 16, 32]
  p: [1/8, 1/4, 5/16, 3/8, 1/2, 5/8, 3/4]
  trials: 320//n
  quick: {n: [8, 16], p: [1/4, 1/2, 3/4], trials: 3}
  figures: {rnnsvd_error: {of: error}}
  tables: all

rnnsvd_exact_fits:
  study: rnnsvd
  n: 16
  p: [1/4, 5/16, 3/8, 13/32, 7/16, 1/2, 5/8]
  trials: 200
  quick: {n: 8, p: [1/4, 1/2, 3/4], trials: 3}
  figure: {of: exact_fits}
  tables: all

rnnsvd_tall:
  study: rnnsvd
  design: [bernoulli, fixed_size]
  n: 16
  p: 1/2
  N: [n, 5*n//4, 3*n//2, 2*n, 4*n, 8*n, 16*n]
  trials: 16
  quick: {N: [n, 2*n, 4*n], trials: 3}
  figures: {rnnsvd_rows: {of: error}}
  tables: all

rnnsvd_solvers:
  study: rnnsvd
  solver: [projected, lbfgs]
  n: 6
  p: 1/2
  N: [n, 2*n, 4*n]
  trials: 3
  quick: {n: 3, N: 4*n, trials: 2}
  figures: {rnnsvd_solvers: {of: error}}
  tables: all

rnnsvd_picture:
  study: rnnsvd
  n: 16
  p: 1/2
  trials: 1
  figures: {rnnsvd_factors: {of: factors}}
  tables: all

ledger:
  study: claims
  quick: {claim: [euler_bound, count_fixed_size, hoeffding, coupon_tail, submodular_inversion]}
  figures: all
  tables: all
