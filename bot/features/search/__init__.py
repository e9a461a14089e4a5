"""Where else an error is: how often, in which jobs and PRs, since when, and with which bug."""
