"""The errors that users are meant to read."""


class Refusal(Exception):
    """Something cannot be done. The message is one sentence with the cause and the remedy."""


class Forbidden(Refusal):
    """The viewer's role does not allow this."""
