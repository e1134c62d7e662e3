"""What every builder shares: rows, splits, conditions and the card."""
