"""Every run seen and every known issue: the feed, the tables, and the questions that they answer."""
