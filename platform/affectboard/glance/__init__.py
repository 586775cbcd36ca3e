"""The data at a glance: counts and pictures of the labels that participants hold."""
