"""Coreference over a document's graphs: chains, documents in CAMR or UMR, and their linear forms."""
