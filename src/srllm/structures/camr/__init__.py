"""Chinese AMR: graphs whose variables and relations point at the words of their sentence."""
