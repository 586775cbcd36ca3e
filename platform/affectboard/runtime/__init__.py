"""What every other layer stands on: jobs, storage, mail, rate limits and refusals."""
