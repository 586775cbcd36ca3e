"""Rankings, computed when scores change and stored for reading."""
