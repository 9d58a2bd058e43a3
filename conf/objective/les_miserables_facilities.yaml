# Each character of Les Misérables counts 2^(-d), where d is the distance to the nearest one in S.
kind: facility_location
network: les_miserables_graph
