# The nodes in S or next to it, in Knuth's network of the characters of Les Misérables (1993).
kind: coverage
network: les_miserables_graph
