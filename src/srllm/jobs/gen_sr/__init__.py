"""Whether a structure helps a model on a task (SR-LLM)."""
