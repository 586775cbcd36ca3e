"""Create and change a challenge, from its folder or by an organizer's edits."""
