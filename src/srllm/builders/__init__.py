"""Corpora and tasks to a dataset with its card."""
