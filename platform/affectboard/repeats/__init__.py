"""A form that is sent twice acts once, and both requests get the same reply."""
