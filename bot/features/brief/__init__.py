"""All that was found about a failure, as one Markdown document for a colleague, a bug or a coding agent."""
