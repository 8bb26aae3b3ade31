"""The process that runs the checks and decides the marks."""
