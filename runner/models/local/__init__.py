"""Models that are loaded from files and run on this machine."""
