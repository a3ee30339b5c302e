"""Failures that are the user's to mend. Commands print them without a traceback."""


class FegenError(ValueError):
    """Its message names the file, the cause and the remedy."""


class BadRecord(FegenError):
    """One photograph or its labels cannot be used; the rest of the job can go on."""
