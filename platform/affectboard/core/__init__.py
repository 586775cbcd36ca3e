"""What every app stands on: jobs, files, mail, limits and the processes."""
