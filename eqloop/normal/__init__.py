"""The normal form: each nest as it would be written cleanly, whichever front end wrote it."""
