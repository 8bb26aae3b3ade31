"""A first course in neural networks, and its grader."""
