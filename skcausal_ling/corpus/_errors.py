"""What can go wrong while reading a corpus."""


class CorpusFormatError(ValueError):
    """A corpus file cannot be read. The message gives the file, the line and the cause."""


class Malformed(Exception):
    """A fault at a 0-based position (a line, or a token), which the caller turns into a place."""

    def __init__(self, position: int, cause: str) -> None:
        super().__init__(position, cause)
        self.position = int(position)
        self.cause = cause
