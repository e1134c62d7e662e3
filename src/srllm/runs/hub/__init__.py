"""Publishing runs and metrics on the Hugging Face Hub."""
