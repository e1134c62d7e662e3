"""Corpora that are not flat tables with a header. Their makers' files and their Hub datasets give the same rows."""
