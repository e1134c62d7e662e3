"""What every layer needs: errors, reading and writing files, configuration, progress."""
