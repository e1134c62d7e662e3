"""Gen-SR: instruction rows with and without a structure, mixed (SR-LLM, section 3.2)."""
