"""Faults that a person can mend. A command ends on their message, with their exit status."""


class OrbweaveError(Exception):
    """The call was right, but the job could not be done."""

    exit_status = 1


class InputError(OrbweaveError):
    """A wrong call, or a file that cannot be used. Nothing was changed."""

    exit_status = 2


class OptionError(InputError):
    """A form shows it at the option's field."""

    def __init__(self, problem: str, option: str = "") -> None:
        super().__init__(problem)
        self.option = option
