"""Reading, writing, repairing and describing each structure. Pure functions, no models."""
