"""Items and their labels, and what a split's files are checked and scored against."""
