"""Parsing Chinese into CAMR, up to a submission."""
