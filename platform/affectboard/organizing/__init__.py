"""What organizers do: load, configure, review, correct, publish and export."""
