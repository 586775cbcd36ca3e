"""What a scorer and a site agree on: specs, problems and reports."""
