"""Running recipes, here or on a cluster, and storing their traces."""
