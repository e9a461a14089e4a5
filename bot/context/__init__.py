"""A run among the others: who else has its failure, whose it is, and the last word on a rerun."""
