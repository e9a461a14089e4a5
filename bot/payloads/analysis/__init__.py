"""From a payload's runs and changelogs to its causes, when each began, and whom to suspect."""
