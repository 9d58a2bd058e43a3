"""One module a study. Each has `plan(settings)`, and its keys in conf/study."""
