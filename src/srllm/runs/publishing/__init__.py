"""Publishing a run's dataset and model, or a metric, on the Hugging Face Hub."""
