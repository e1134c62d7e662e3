"""English AMR, held as penman trees."""
