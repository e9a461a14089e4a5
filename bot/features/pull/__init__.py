"""Why a pull request is not merging, and what is worth rerunning."""
