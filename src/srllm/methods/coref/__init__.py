"""Finding a document's coreference chains: by rules, or with a model that reads it a window at a time."""
