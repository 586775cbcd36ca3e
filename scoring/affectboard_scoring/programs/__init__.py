"""A team's code: its zip, the inputs that it gets, and the predictions that it writes."""
