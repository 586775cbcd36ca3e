"""Teams' papers, and what they must say about their systems."""
