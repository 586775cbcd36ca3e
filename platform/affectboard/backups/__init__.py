"""Back up a whole site into a folder, and restore it."""
