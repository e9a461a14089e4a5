"""The known issues: which bug each failure is, and how a run stands to its fix."""
