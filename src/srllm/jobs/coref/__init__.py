"""Coreference across the graphs of a document."""
