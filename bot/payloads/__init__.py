"""Why a payload was rejected: its causes, when each began, and the suspects."""
