# @package _global_
defaults:
  - /keys/question
  - _self_

about:
  answers: Does this inequality hold? With no check or file, it checks the built-in claims.
  example: study=claims check='P(full_rank) >= 1 - 2**(n-N)' n=8 N='range(8,20)' field=F2
  unset:
    trials: until there is a verdict, at most 1e6

check: null
within: null
smallest: null
file: null
claim: null
strict: false
