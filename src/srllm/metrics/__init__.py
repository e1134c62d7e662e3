"""Per-item statistics, the scores made from them, and their intervals and paired tests."""
