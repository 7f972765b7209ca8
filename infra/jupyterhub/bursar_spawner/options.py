"""A server's options. They come unchecked from a form, a REST body or the last start; Bursar judges their values."""

from .client import Bursar, Json, user_path
from .errors import Refused

RESOURCES = ("gpuModel", "gpus", "cpus", "memory", "tmp")
OPTIONS = ("account", "timeLimit", "displace", *RESOURCES)


def from_form(form: dict[str, list[str]]) -> Json:
    given = {name: form[name][0].strip() for name in ("account", "timeLimit", *RESOURCES) if name in form}
    options: Json = {name: value for name, value in given.items() if value}
    options |= {name: int(given[name]) for name in ("gpus", "cpus") if given.get(name, "").isdecimal()}
    # Each account has a box of its own, since each would displace a different job.
    if options.get("account") in form.get("displace", []):
        options["displace"] = True
    return options


def to_submission(options: Json) -> Json:
    """The fields of a job that its student may choose."""
    if unknown := [name for name in options if name not in OPTIONS]:
        raise Refused(400, f"There is no option {unknown[0]}. The options are {', '.join(OPTIONS)}.")
    submission = {name: value for name, value in options.items() if value is not None}
    resources = {name: submission.pop(name) for name in RESOURCES if name in submission}
    return {**submission, "resources": resources}


async def notebook_budgets(bursar: Bursar, login: str) -> list[Json]:
    budgets = await bursar.items(user_path(login, "budgets"))
    return [budget for budget in budgets if budget["priority"] == "interactive"]


def no_course(login: str) -> Refused:
    return Refused(403, f"{login} is in no course with notebooks. Ask a TA to add you.")


async def only_account(bursar: Bursar, login: str) -> str:
    """The account to use when none was named. Nobody's hours are spent on a guess."""
    accounts = [str(budget["account"]) for budget in await notebook_budgets(bursar, login)]
    if not accounts:
        raise no_course(login)
    if len(accounts) > 1:
        raise Refused(400, f"Choose an account: {', '.join(accounts)}.")
    return accounts[0]
