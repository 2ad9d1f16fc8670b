"""One exception for each of libingot's statuses. Its text is the compiler's message."""


class Error(Exception):
    """The base of Ingot's exceptions."""


class ModelError(Error, ValueError):
    """A bad model, input or file, or too little memory or disk."""


class UsageError(Error, TypeError):
    """A bad option or argument."""


class InternalError(Error, RuntimeError):
    """A fault in Ingot."""
