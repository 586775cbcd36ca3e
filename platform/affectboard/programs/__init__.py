"""Teams' code: their zips, and the runs of those on a phase's inputs."""
