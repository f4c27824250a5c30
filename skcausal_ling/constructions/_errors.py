"""The error for a mistake in a pattern that was given as text."""


class PatternError(ValueError):
    """A mistake in a pattern given as text, or syntax that is not supported.

    Attributes
    ----------
    line, column : int
        Where it is, counted from 1: in the file if there is one, and else in the pattern.
    """

    def __init__(self, problem: str, text: str, offset: int, source: str = "The pattern") -> None:
        super().__init__(problem, text, offset, source)
        self.problem, self.text, self.offset, self.source = problem, text, offset, source
        self.line = text.count("\n", 0, offset) + 1
        self.column = offset - text.rfind("\n", 0, offset)

    def __str__(self) -> str:
        start = max(self.column - 70, 0)
        shown = self.text.split("\n")[self.line - 1].replace("\t", " ")[start : start + 100]
        return (
            f"{self.source}, line {self.line}, column {self.column}: {self.problem}.\n"
            f"    {shown}\n    {'^':>{self.column - start}}"
        )
