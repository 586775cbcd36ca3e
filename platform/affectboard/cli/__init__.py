"""The commands of `affectboard-admin`."""
