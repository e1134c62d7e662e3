"""A model and a dataset to predictions and scores."""
