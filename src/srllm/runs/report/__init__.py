"""report.html, and the tables that it shares with the command line."""
