"""Media to numbers. Features know no labels, so any head and any track can use them."""
