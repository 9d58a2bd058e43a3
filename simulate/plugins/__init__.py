"""A user's own functions: those in files, the modules beside them, and those given from Python."""
