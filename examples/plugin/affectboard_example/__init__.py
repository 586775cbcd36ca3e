"""A metric, a kind of track and a baseline system, added from outside Affectboard."""
