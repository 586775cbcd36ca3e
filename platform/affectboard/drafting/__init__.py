"""Starting a challenge in the browser, from label tables alone."""
