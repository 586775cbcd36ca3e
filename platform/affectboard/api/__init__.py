"""The HTTP API. Each route is a thin call to the same rules that the pages use."""
