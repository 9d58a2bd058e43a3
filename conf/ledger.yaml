# The draft's claims, each as it states it. A false or loose one has its correction beside it.

concentration:
  says: With probability 1 - 2·exp(-c·t²), the deviation is at most max(δ, δ²), δ = C·√(n/N) + t/√N, for some C. Here c = 1
  over: {n: [8, 16, 32, 64], p: [0.1, 0.25, 0.5], N: 8*n, t: 2, trials: 2000}
  check: &concentration P(deviation <= max(C*sqrt(n/N) + t/sqrt(N), (C*sqrt(n/N) + t/sqrt(N))**2)) >= 1 - 2*exp(-t**2)
  smallest: C

concentration_gaussian:
  says: The same holds for any independent sub-gaussian rows, such as standard normal ones
  over: {entries: gaussian, n: [8, 16, 32, 64], N: 8*n, t: 2, trials: 2000}
  check: *concentration
  smallest: C

concentration_sphere:
  says: The same holds for rows that are uniform on the sphere of radius √n
  over: {design: sphere, n: [8, 16, 32, 64], N: 8*n, t: 2, trials: 2000}
  check: *concentration
  smallest: C

second_moment:
  says: With high probability, AᵀA/N is within (C+1)·√(n/N) of σI. Here C = 10
  over: {n: [8, 16], p: 1/2, N: [4*n, 16*n, 64*n], C: 10}
  check: P(isotropic_deviation <= (C+1)*sqrt(n/N)) >= 1 - 2*exp(-n/4)

second_moment_corrected:
  says: The same is true of the second moment Σ = σI + p²·11ᵀ
  over: {n: [8, 16], p: 1/2, N: [4*n, 16*n, 64*n], C: 10}
  check: P(deviation <= (C+1)*sqrt(n/N)) >= 1 - 2*exp(-n/4)

rows_suffice:
  says: More than (C+1)²·n/σ² rows give full rank with probability 1 - exp(-c·n). Here C = 0 and c = 3
  over:
    design: [bernoulli, fixed_size]
    field: R
    n: [5, 8, 12, 20]
    k: [1, 2, 4]
    C: 0
    c: 3
    N: floor((C+1)**2 * n / (p*(1-p))**2) + 1
  check: P(full_rank) >= 1 - exp(-c*n)

rows_suffice_corrected:
  says: n - 1 + log(n/δ)/min(p, 1-p) Bernoulli rows give full rank with probability 1 - δ, over any field
  over:
    n: [4, 8, 16, 32]
    p: [0.1, 0.5, 0.75]
    delta: [0.05, 1e-20]
    N: ceil(n - 1 + log(n/delta)/min(p, 1-p))
  check: P(full_rank) >= 1 - delta

rows_suffice_inversion:
  says: (C+1)²·n³/(k·(n-k)) rows give full rank with probability 1 - exp(-c·n). Here C = 0 and c = 1/2
  over: {field: R, n: [5, 20, 25, 30], k: [1, 2, 4], C: 0, c: 1/2, N: ceil((C+1)**2 * n**3 / (k*(n-k)))}
  check: P(full_rank) >= 1 - exp(-c*n)

rows_suffice_inversion_corrected:
  says: n/σ Bernoulli rows fail with probability at most n·exp(-n)
  over: {field: R, n: [5, 12, 20, 30], k: [1, 2, 4], N: ceil(n**3 / (k*(n-k)))}
  check: P(not full_rank) <= n*exp(-n)

coupon_mean:
  says: At k = 1, about n·log n rows are needed on average
  over: {design: fixed_size, k: 1, field: R, n: [2, 4, 8, 16, 32, 64]}
  check: E(rows_needed) == n*log(n)
  within: n

coupon_mean_corrected:
  says: Exactly n·H_n rows are needed on average
  over: {design: fixed_size, k: 1, field: R, n: [2, 4, 8, 16, 32, 64]}
  check: E(rows_needed) == n*harmonic(n)
  within: 0

coupon_tail:
  says: At k = 1, an exponentially small chance of failure takes order n² rows
  over: {design: fixed_size, k: 1, field: R, n: [4, 8, 16, 32, 64], N: [n**2/2, n**2]}
  check: (1 - 1/n)**N <= P(not full_rank) <= n*(1 - 1/n)**N

square_f2:
  says: A uniform n × n matrix is invertible over F2 with probability ∏ (1 - 2^(-i)), i = 1, …, n
  over: {p: 1/2, field: F2, n: [1, 2, 3, 4, 6, 8, 12, 16, 32, 64], N: n}
  check: P(full_rank) == prod(1 - 2**-i for i in range(1, n+1))
  within: 0

square_f2_limit:
  says: That probability falls to φ(1/2) exponentially fast
  over: {p: 1/2, field: F2, n: [1, 2, 3, 4, 6, 8, 12, 16, 32, 64], N: n}
  check: P(full_rank) == euler_phi(1/2)
  within: 2**-n

euler_bound:
  says: l·n uniform rows have full rank with probability at least 1 - (1 - φ(1/2))^l
  over: {p: 1/2, field: [F2, R], n: [4, 16, 64], l: [1, 2, 3], N: l*n}
  check: P(full_rank) >= 1 - (1 - euler_phi(1/2))**l

euler_bound_corrected:
  says: The probability is at least ∏ (1 - 2^(i-N)), i < n, with equality over F2
  over: {p: 1/2, field: [F2, R], n: [4, 16, 64], l: [1, 2, 3], N: l*n}
  check: P(full_rank) >= prod(1 - 2**(i-N) for i in range(n))

count_fixed_size:
  says: With M = C(n, k) possible rows, a square matrix is invertible over F2 with probability ∏ (M - 2^i)/M
  over: {design: fixed_size, field: F2, n: [2, 3, 4, 5], k: [1, 3], N: n, M: "comb(n, k)"}
  check: P(full_rank) == prod((M - 2**i)/M for i in range(n))
  within: 0

count_fixed_size_corrected:
  says: For odd k, failure over F2 is at most P(Binomial(N, q) < n), q = k·(n-k)/(n·(n-1))
  over: {design: fixed_size, field: F2, n: [4, 5, 8], k: [1, 3], N: [n, 4*n, 8*n, 16*n], q: k*(n-k)/(n*(n-1))}
  check: P(not full_rank) <= sum(comb(N, j) * q**j * (1-q)**(N-j) for j in range(n))

count_at_most_k:
  says: The same product, with M the number of rows of size at most k
  over: {design: at_most_k, field: F2, n: [2, 3, 4, 5], k: [1, 2], N: n, M: "sum(comb(n, j) for j in range(k+1))"}
  check: P(full_rank) == prod((M - 2**i)/M for i in range(n))
  within: 0

count_at_most_k_corrected:
  says: For rows of size at most 1, the probability is n!/(n+1)^n
  over: {design: at_most_k, field: F2, n: [2, 3, 4, 5, 6, 8], k: 1, N: n}
  check: P(full_rank) == factorial(n)/(n+1)**n
  within: 0

regular_graph:
  says: The adjacency matrix of a random k-regular graph is the right model for rows of size k
  over: {field: R, n: [10, 16, 22, 30], k: [3, 4], N: n}
  check: P(full_rank, design=regular_graph) == P(full_rank, design=fixed_size)
  within: 0.05

regular_graph_corrected:
  says: It is another model, with no zero column. For k = 3, 4 and n from 16 to 30 it is invertible more often over R
  over: {field: R, n: [16, 22, 30], k: [3, 4], N: n}
  check: P(full_rank, design=regular_graph) >= P(full_rank, design=fixed_size)

designs_interchangeable:
  says: Rows of size k and Bernoulli rows with p = k/n are nearly the same
  over: {field: R, n: 30, k: 3, N: [30, 35, 40, 50, 70]}
  check: P(full_rank, design=fixed_size) == P(full_rank, design=bernoulli)
  within: 0.05

designs_interchangeable_corrected:
  says: For sparse rows they are, once N is so large that zero columns are the main cause of failure
  over: {field: R, n: [20, 30, 60], k: [3, 5], N: "n + ceil(n*log(n)/k)"}
  check: P(full_rank, design=fixed_size) == P(full_rank, design=bernoulli)
  within: 0.05

conditional_mean:
  says: Under Bernoulli rows, the mean value of the samples that hold element i is p·w + (1-p)·w_i
  over: {objective: staircase, k: [1, 2, 4, 6], N: 64}
  check: E(mean - (p*total + (1-p)*weight), given=count > 0) == 0
  within: 0.05

conditional_mean_fixed_size:
  says: The same formula, carried over to rows of size k
  over: {design: fixed_size, objective: staircase, k: [1, 2, 4, 6], N: 64}
  check: E(mean - (p*total + (1-p)*weight), given=count > 0) == 0
  within: 0.05

conditional_mean_corrected:
  says: Under rows of size k it is w_i + (k-1)·(w - w_i)/(n-1)
  over: {design: fixed_size, objective: staircase, k: [1, 2, 4, 6], N: 64}
  check: E(mean - (weight + (k-1)*(total - weight)/(n-1)), given=count > 0) == 0
  within: 0.05

# A bound 2·exp(-a·N_i) given N_i implies 2·(1 - p + p·exp(-a))^N, which needs no conditioning.
hoeffding:
  says: Given N_i, the estimate misses w_i by ε·w_i or more with probability at most 2·exp(-2·(1-p)·N_i·ε²·w_i²/w²)
  over:
    objective: light_and_heavy
    p: [0.1, 0.3, 0.5, 0.75, 0.9]
    N: 1600
    epsilon: 1
    a: 2*(1-p) * epsilon**2 * 0.1**2 / 1.1**2
  check: P(abs(estimate - weight) >= epsilon*weight, given=count > 0) <= 2*(1 - p + p*exp(-a))**N

hoeffding_corrected:
  says: An error of t or more has probability at most 2·exp(-2·(1-p)²·N_i·t²/V_i). Here V_i = 1
  over: {objective: light_and_heavy, p: [0.1, 0.3, 0.5, 0.75, 0.9], N: 1600, t: 0.1, a: 2*(1-p)**2 * t**2}
  check: P(abs(estimate - weight) >= t, given=count > 0) <= 2*(1 - p + p*exp(-a))**N

coverage_of_elements:
  says: Some element is in at most p·N/2 samples with probability at most n·exp(-p·N/8)
  over: {n: [4, 16], p: [0.1, 0.25], N: [24/p, 32/p, 40/p]}
  check: P(min_count <= p*N/2) <= n*exp(-p*N/8)

coverage_of_elements_power:
  says: So that probability is at most n^(-C), once N ≥ 8·(C+1)·log(n)/p
  over: {n: [2, 4, 16], p: [0.1, 0.25], C: [1/2, 1], N: ceil(8*(C+1)*log(n)/p)}
  check: P(min_count <= p*N/2) <= n**-C

coverage_of_elements_corrected:
  says: The exponent can be N times the divergence of Bernoulli(p/2) from Bernoulli(p)
  over:
    n: [4, 16]
    p: [0.1, 0.25]
    N: [24/p, 32/p, 40/p]
    divergence: p/2*log(1/2) + (1 - p/2)*log((1 - p/2)/(1 - p))
  check: P(min_count <= p*N/2) <= n*exp(-N*divergence)

approximation:
  says: Estimates within 1 ± ε of the weights give a ratio of at least (1-ε)/(1+ε)
  over: {objective: staircase, optimizer: average_weight, k: 2, budget: [1, 4], N: [400, 1600], trials: 1e4}
  check: P(ratio >= (1 - max_relative_error)/(1 + max_relative_error), given=max_relative_error < 1) >= 1

sample_complexity:
  says: N ≥ log(3n/δ)/p · max(8, V/((1-p)²·t²)) puts every estimate within t with probability 1 - δ. Here V = 204
  over:
    objective: staircase
    p: [0.25, 0.5]
    t: [2, 4, 8]
    delta: 0.05
    N: ceil(log(3*n/delta)/p * max(8, 204/((1-p)**2 * t**2)))
  check: P(max_estimate_error <= t) >= 1 - delta

sample_complexity_value:
  says: With as many samples, f(chosen) ≥ optimum - 2·budget·t with probability 1 - δ
  over:
    objective: staircase
    optimizer: average_weight
    p: 1/2
    budget: [1, 3]
    t: [0.4, 1, 2]
    delta: 0.05
    N: ceil(log(3*n/delta)/p * max(8, 204/((1-p)**2 * t**2)))
  check: P(value >= optimum - 2*budget*t) >= 1 - delta

# The learner is `balcan_harvey`. Its model g is the square root of an additive function.
pmac:
  says: Every monotone submodular f is PMAC-learned within √(n+1). With probability 1 - δ, g ≤ f ≤ √(n+1)·g on a share 1 - ε of the sets
  over:
    objective: [karate, doubling]
    optimizer: balcan_harvey
    design: fixed_size
    k: 4
    epsilon: [0.25, 0.5]
    delta: 0.1
    N: ceil(2*(n + log(1/delta))/epsilon)
  check: P(mean(prediction <= truth <= sqrt(n+1)*prediction) >= 1 - epsilon) >= 1 - delta

pmac_corrected:
  says: On average, the share of the sets outside that bracket is at most n/(N+1)
  over: {objective: [karate, doubling], optimizer: balcan_harvey, design: fixed_size, k: 4, N: [n, 3*n//2, 2*n]}
  check: E(mean(not prediction <= truth <= sqrt(n+1)*prediction)) <= n/(N+1)

submodular_inversion:
  says: From Bernoulli samples, solving Ax = b² optimises any monotone submodular f within 1/√(n+1)
  over: {objective: either_or, optimizer: inversion_squared, p: [0.3, 0.5, 0.7, 0.9], budget: 1, N: 1000}
  check: E(ratio) >= 1/sqrt(n+1)

submodular_inversion_fixed_size:
  says: The same, from samples of the budget's size
  over: {objective: hidden_prize, optimizer: inversion_squared, design: fixed_size, k: [2, 5, 10], N: 200}
  check: E(ratio) >= 1/sqrt(n+1)

submodular_inversion_corrected:
  says: From samples of size 1, it is within 1/budget once every element has been seen
  over:
    objective: [either_or, hidden_prize]
    optimizer: inversion_squared
    design: fixed_size
    k: 1
    budget: [1, 2]
    N: [2*n, 3*n, 4*n]
  check: P(ratio >= 1/budget) >= 1 - n*(1 - 1/n)**N

submodular_average_weight:
  says: The same probably holds for average weight
  over: {objective: either_or, optimizer: average_weight, p: [0.3, 0.5, 0.7, 0.9], budget: 1, N: 1000}
  check: E(ratio) >= 1/sqrt(n+1)

submodular_average_weight_fixed_size:
  says: The same, from samples of the budget's size
  over: {objective: hidden_prize, optimizer: average_weight, design: fixed_size, k: [2, 5, 10], N: 200}
  check: E(ratio) >= 1/sqrt(n+1)

submodular_average_weight_corrected:
  says: From samples of size 1, it is within 1/budget once every element has been seen
  over:
    objective: [either_or, hidden_prize]
    optimizer: average_weight
    design: fixed_size
    k: 1
    budget: [1, 2]
    N: [2*n, 3*n, 4*n]
  check: P(ratio >= 1/budget) >= 1 - n*(1 - 1/n)**N
