"""How values are laid out in files: a row for each item, or a row for each frame."""
