"""The kinds of trouble that are never a student's mark."""


class UsageError(Exception):
    """Bad input or set-up. The message is one line that names the cause and the remedy."""


class GraderFault(Exception):
    """The grader or its machine failed, so the work has no verdict."""


class BrokenCheck(GraderFault):
    """A check's own code failed. The message names its line."""
