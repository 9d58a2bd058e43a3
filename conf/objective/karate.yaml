# The nodes in S or next to it, in Zachary's karate club (1977).
kind: coverage
network: karate_club_graph
