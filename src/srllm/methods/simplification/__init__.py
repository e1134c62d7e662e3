"""Turning a long sentence into short ones: by the graph rules of AMRS³, or by one of that paper's six prompts."""
