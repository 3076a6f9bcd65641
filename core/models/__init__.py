"""Models, each loaded and run in a process of its own."""
