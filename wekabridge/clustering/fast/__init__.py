"""SimpleKMeans without a JVM: the same cluster assignment as WEKA's for every row and seed."""
