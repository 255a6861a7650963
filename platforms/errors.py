"""The exceptions that the bitstream flow shows to a user."""


class FlowError(Exception):
    """A build or load cannot go on. The message says why and, where there is one, the fix."""


class Congested(FlowError):
    """The router cannot finish this placement. Another seed may do."""
