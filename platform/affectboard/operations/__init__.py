"""What the operator sees of a running site: the doctor's findings, and metrics."""
