"""Start, confine and watch worker processes."""
