"""For sites that keep their own spawner."""

from collections.abc import Awaitable, Callable
from typing import Any

from .client import Bursar, user_path
from .errors import Refused


def budget_hook(*, url: str, token_file: str, account: str) -> Callable[[Any], Awaitable[None]]:
    """A `pre_spawn_hook` that refuses a start if Bursar would refuse a job in `account`. It charges nothing."""

    async def check_budget(spawner: Any) -> None:
        login = spawner.user.name
        budgets = await Bursar(url, token_file, spawner.log).items(user_path(login, "budgets"))
        budget = next((budget for budget in budgets if budget["account"] == account), None)
        if budget is None:
            raise Refused(403, f"{login} has no account {account}. Ask a TA to add you.")
        if not budget["canStart"]:
            raise Refused(403, budget["refusal"]["detail"])

    return check_budget
