"""Words the core's records, for all the features that show them."""
