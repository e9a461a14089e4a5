"""Works out which feature a question is for."""
