"""Many runs at once: a grid with its controls, and comparing what runs have scored."""
