"""What the cluster was doing: `/triage intervals`, interval files, and pasted cluster logs."""
