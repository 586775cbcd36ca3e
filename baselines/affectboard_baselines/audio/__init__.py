"""The systems that listen."""
