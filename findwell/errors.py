"""The one error that users meet, in the API, in the client and on the command line."""


class FindwellError(Exception):
    """A refusal with a stable `code`, and a `message` that names the bad value and the fix.

    `path` points into the request, as in `Sources[0].Name`; `status` is the HTTP status.
    """

    def __init__(self, code: str, message: str, path: str | None = None, status: int = 400) -> None:
        super().__init__(code, message, path, status)
        self.code = code
        self.message = message
        self.path = path
        self.status = status

    def __str__(self) -> str:
        return self.message
