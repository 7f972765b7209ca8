"""The two ways in which a call to Bursar fails."""

from tornado.web import HTTPError


class Refused(HTTPError):
    """A definite no, in words for the student.

    Only an HTTPError that also has `jupyterhub_message` reads well on the form, in the progress stream, on a reloaded
    page and in the REST API alike.
    """

    def __init__(self, status: int, detail: str, code: str | None = None) -> None:
        super().__init__(status, "%s", detail)
        self.jupyterhub_message = detail
        self.code = code

    def __str__(self) -> str:
        """What JupyterHub 5.3 shows on the form, where an HTTPError's own would begin "HTTP 409"."""
        return self.jupyterhub_message


class Unavailable(Refused):
    """No answer that says anything about the request: it may or may not have taken effect."""

    def __init__(self, retry_after_seconds: float = 0) -> None:
        super().__init__(503, "The cluster's scheduler is not answering. Try again in a few minutes.")
        self.retry_after_seconds = retry_after_seconds
