"""Chinese AMR from tokenised sentences: parsing, mending by rules and by agents, and voting."""
