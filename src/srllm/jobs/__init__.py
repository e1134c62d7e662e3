"""One folder for each job: its builder, method, scorers, report section and prompts."""
