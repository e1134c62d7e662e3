"""First-order logic (FOL): reading, writing and describing formulas."""
