"""Which tests of a job have regressed, from the job's own runs."""
