# @package _global_
about:
  answers: The figures, tables and numbers of a paper, from one file. With no file, those of learnopt's own.
  example: study=paper preset=quick

file: null
preset: full
seed: 0
shard: null
