# Published results as claims. Run them from the top of the checkout:
#
#   learnopt study=claims file=examples/published.yaml
#
# In each, `theory` is the published number. The tolerances are such that a `theory` that is 10% off is refuted.
# Where a result is a limit, the claim is its value at a finite size: an exact one, or one measured independently.

corank_f2:
  says: A uniform 32 × 32 matrix over F2 has corank 0, 1 or more with probability 0.2888, 0.5776 and 0.1336 (Kolchin)
  over: {field: F2, n: 32, N: n, c: [0, 1, 2], theory: 0.288788 if c == 0 else 0.577576 if c == 1 else 0.133636}
  check: P(min(corank, 2) == c) == theory
  within: 1e-6

corank_law:
  says: The law of the rank of a uniform matrix over Fq
  over:
    entries: uniform
    field: [F2, F3, F4, F251]
    n: 12
    N: n + 1
    r: [n - 1, n]
    theory: q^(-(N-r)*(n-r)) * prod((1 - q^(i-N))*(1 - q^(i-n))/(1 - q^(i-r)) for i in range(r))
  check: P(rank == r) == theory
  within: 0

network_coding:
  says: Uniform rows over Fq need Σ 1/(qⁱ - 1) rows beyond n on average
  over:
    entries: uniform
    field: [F2, F4, F256]
    n: 32
    theory: 1.606695 if q == 2 else 0.421098 if q == 4 else 0.0039369
  check: E(rows_needed - n) == theory
  within: 1e-6

network_coding_variance:
  says: Over F2, the variance of the rows needed tends to 2.744034
  over: {field: F2, n: 32, theory: 2.744034}
  check: Var(rows_needed) == theory
  within: 1e-6

cooper:
  says: At p = (log n + c)/n, a matrix is invertible over F2 with a probability that tends to φ(1/2)·exp(-2e^(-c)) (Cooper)
  # The limit is 0.1384. At n = 200, a plain elimination of 200,000 matrices from NumPy gives 0.1436 ± 0.0008.
  over: {field: F2, n: 200, N: n, c: 1, p: (log(n) + c)/n, theory: 0.1436, trials: 1000000}
  check: P(full_rank) == theory
  within: theory/21

macwilliams:
  says: A uniform symmetric matrix over F2 is invertible with a probability that tends to 0.419422 (MacWilliams)
  over: {design: symmetric, field: F2, n: [24, 25], N: n, theory: 0.419422}
  check: P(corank == 0) == theory
  within: theory/21

macwilliams_graph:
  says: With a zero diagonal the same holds for even n, and for odd n it is never invertible
  over: {design: symmetric, diagonal: false, field: F2, n: [24, 25], N: n, theory: 0.419422}
  check: P(corank == 0) == (theory if n % 2 == 0 else 0)
  within: theory/21

symmetric_signs:
  says: A symmetric matrix of signs is singular with a probability that tends to 0 (Costello, Tao and Vu)
  over:
    design: symmetric
    entries: signs
    n: [6, 10, 14]
    N: n
    theory: 0.434 if n == 6 else 0.2125 if n == 10 else 0.0569
  check: P(not full_rank) == theory
  within: theory/21

singular:
  says: The share of singular matrices of zeros and ones (OEIS A046747)
  over:
    field: R
    n: range(3, 9)
    N: n
    theory: &shares >-
      0.660156 if n == 3 else 0.655762 if n == 4 else 0.627044 if n == 5 else
      0.580372 if n == 6 else 0.519770 if n == 7 else 0.449200
  check: P(not full_rank) == theory
  within: theory/50

singular_signs:
  says: Signs with one row and one column more have the same shares
  over: {field: R, n: "range(3, 9)", theory: *shares}
  check: P(det == 0, entries=signs, n=n+1, N=n+1) == theory
  within: theory/21

tikhomirov:
  says: A singular matrix nearly always has a zero line or two equal ones (Tikhomirov; Jain, Sah and Sawhney)
  over:
    field: R
    n: 48
    N: n
    p: [0.3, 0.5]
    theory: 2*n*(1-p)^n + n*(n-1)*(p^2 + (1-p)^2)^n
  check: P(not full_rank)/theory == 1
  within: 1/21

basak_rudelson:
  says: At p = (log n + c)/n, a matrix with no zero row or column is nearly always invertible (Basak and Rudelson)
  over: {field: R, n: 200, N: n, c: 1, p: (log(n) + c)/n, theory: 0.969}
  check: P(full_rank, given=zero_rows == 0 and zero_columns == 0) == theory
  within: theory/30

xorsat:
  says: Rows of size 3 are independent over F2 up to N/n = 0.917935. Here they are at 4% below it, and not at 4% above
  over: {design: fixed_size, k: 3, field: F2, n: 1000, theory: 0.917935}
  check: P(independent_rows(N=round(0.96*theory*n)) and not independent_rows(N=round(1.04*theory*n))) >= 0.9

sparse_rank:
  says: With n rows of size 3, the rank over n tends to 0.93924
  over: {design: fixed_size, k: 3, field: F2, n: 1000, N: n, theory: 0.93924}
  check: E(rank/n) == theory
  within: theory/21

peeling:
  says: Rows of size 3 have an empty 2-core up to N/n = 0.818469 (Molloy). Here at 5% below it, and not at 5% above
  over: {quantity: "examples/peeling.py:peels", design: fixed_size, k: 3, n: 2000, theory: 0.818469, trials: 400}
  check: P(peels(N=round(0.95*theory*n)) and not peels(N=round(1.05*theory*n))) >= 0.75

fixed_column:
  says: With three ones in each of 100 columns, 110 rows have full rank over F2 with probability 0.47
  over: {design: fixed_column, column_size: 3, field: F2, n: 100, N: 110, theory: 0.47}
  check: P(full_rank) == theory
  within: theory/21

edelman:
  says: For signs, P(√n·σ_min ≤ t) tends to 1 - exp(-t²/2 - t) (Edelman; Tao and Vu)
  over: {entries: signs, n: 100, N: n, t: [0.5, 0.75, 1, 1.5, 2], theory: 1 - exp(-t^2/2 - t), trials: 100000}
  check: P(sqrt(n)*sigma_min <= t) == theory
  within: theory/21

bai_yin_least:
  says: For signs with N = 4n, the least singular value over √N tends to 1/2 (Bai and Yin)
  over: {entries: signs, n: 200, N: 4*n, theory: 0.5087}
  check: E(sigma_min/sqrt(N)) == theory
  within: theory/50

bai_yin_largest:
  says: The largest tends to 3/2
  over: {entries: signs, n: 200, N: 4*n, theory: 1.4857}
  check: E(sigma_max/sqrt(N)) == theory
  within: theory/50

marchenko_pastur:
  says: For signs with N = 4n, the moments of σ²/N tend to 1, 1.25 and 1.8125 (Marchenko and Pastur). These are exact
  over:
    entries: signs
    n: 32
    N: 4*n
    m: [1, 2, 3]
    theory: 1 if m == 1 else 1 + (n-1)/N if m == 2 else 1 + 3*(n-1)/N + (n-1)*(n-2)/N^2
    trials: 200000
  check: E((sigma_random^2/N)^m) == theory
  within: theory/21

gordon_least:
  says: For Gaussian entries, the mean of the least singular value is at least √N - √n (Gordon)
  over: {entries: gaussian, n: 50, N: 200, theory: sqrt(N) - sqrt(n)}
  check: E(sigma_min) >= theory

gordon_largest:
  says: That of the largest is at most √N + √n
  over: {entries: gaussian, n: 50, N: 200, theory: sqrt(N) + sqrt(n)}
  check: E(sigma_max) <= theory

davidson_szarek:
  says: The largest passes that by t with probability at most exp(-t²/2) (Davidson and Szarek)
  over: {entries: gaussian, n: 50, N: 200, t: [0.5, 1, 2], theory: sqrt(N) + sqrt(n)}
  check: P(sigma_max >= theory + t) <= exp(-t^2/2)

tracy_widom:
  says: In the orthogonal ensemble, the mean of n^(1/6)·(λ_max - 2√n) tends to -1.2065 (Tracy and Widom)
  # At n = 50, NumPy gives -1.351 ± 0.007, and a variance of 1.623 ± 0.013.
  over: {design: symmetric, entries: gaussian, n: 50, N: n, theory: -1.351, trials: 100000}
  check: E(n^(1/6)*(max(eigenvalues(A)) - 2*sqrt(n))) == theory
  within: abs(theory)/21

tracy_widom_variance:
  says: Its variance tends to 1.6078
  over: {design: symmetric, entries: gaussian, n: 50, N: n, theory: 1.623, trials: 100000}
  check: Var(n^(1/6)*(max(eigenvalues(A)) - 2*sqrt(n))) == theory
  within: theory/21

wigner:
  says: For symmetric signs, the eigenvalues over √n have the fourth moment 2 - 1/n, which tends to the semicircle's (Wigner)
  over: {design: symmetric, entries: signs, n: [4, 16], N: n, theory: 2 - 1/n}
  check: E(mean((eigenvalues(A)/sqrt(n))^4)) == theory
  within: theory/21

real_eigenvalues:
  says: A Gaussian matrix has about √(2n/π) real eigenvalues on average (Edelman, Kostlan and Shub). This value is exact
  over: {entries: gaussian, n: 10, N: n, theory: 2.927993}
  check: E(sum(imag(eigenvalues(A)) == 0)) == theory
  within: theory/21

wishart:
  says: For Gaussian entries and N > n + 1, the trace of the inverse of AᵀA has the mean n/(N - n - 1) (Wishart)
  over: {entries: gaussian, n: [4, 16], N: 3*n, theory: n/(N - n - 1)}
  check: E(trace(inv(A.T@A))) == theory
  within: theory/21

turan_signs:
  says: For signs, the mean of det² is n! (Turán)
  over: {entries: signs, n: [3, 4, 5], N: n, theory: factorial(n), trials: 500000}
  check: E(det^2) == theory
  within: theory/21

turan:
  says: For zeros and ones it is (n+1)!/4ⁿ
  over: {n: [3, 4], N: n, theory: factorial(n+1)/4^n}
  check: E(det^2) == theory
  within: theory/21

group_testing:
  says: COMP finds 10 defectives among 500 with probability 0.1727, 0.6994 and 0.9379 from 150, 200 and 250 tests
  over:
    quantity: examples/group_testing.py:comp
    n: 500
    d: 10
    p: 1/(d+1)
    N: [150, 200, 250]
    theory: 0.1727 if N == 150 else 0.6994 if N == 200 else 0.9379
    trials: 200000
  check: P(comp) == theory
  within: theory/21

donoho_tanner:
  says: At N = n/2, non-negative least squares recovers s weights up to s/N = 0.558 (Donoho and Tanner). There it does half the time
  over: {quantity: "examples/sparse_recovery.py:recovers", n: 200, N: n/2, theory: 0.558, s: round(theory*N), trials: 10000}
  check: 0.3 <= P(recovers) <= 0.65

bounded_curvature:
  says: On their hard instance, Balkanski, Rubinstein and Singer's optimizer does as well as a blind choice among good and bad elements
  over:
    objective: examples/curved.yaml
    optimizer: examples/curved_optimizer.py:pick
    design: at_most_k
    n: 200
    N: 2*n
    k: 4
    cap: 2
    c: 0.75
    theory: 1 - c*(10/11 - cap/k)
    trials: 4000
  check: E(ratio) == theory
  within: theory/21
