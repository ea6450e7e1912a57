"""The in-process shell: scripts, dot commands, settings, the run loop and the exit status."""
