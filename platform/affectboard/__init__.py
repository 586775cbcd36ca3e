"""The Affectboard site. docs/architecture.md describes its layers."""
