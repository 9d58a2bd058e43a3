# The counterexample to the draft's Hoeffding bound: element 1, at p = 3/4.
kind: additive
weights: [0.1, 1]
