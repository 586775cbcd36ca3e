"""The Affectboard site and its client."""
