"""The spawn page. It only informs: the submit decides, whatever was shown or sent."""

import asyncio
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from . import wording
from .client import Bursar, Json, user_path
from .errors import Refused
from .options import no_course, notebook_budgets

_templates = Environment(loader=PackageLoader("bursar_spawner", "."), autoescape=True, undefined=StrictUndefined)
_templates.filters.update(
    duration=wording.duration, size=wording.size, ending=wording.ending, availability=wording.availability
)


def _render(**facts: Any) -> str:
    return _templates.get_template("form.jinja").render(facts)


def notice(refusal: Refused) -> str:
    """In place of the form. The hub answers an exception with a bare 500 page, and an empty form with a start."""
    return _render(notice=refusal.jupyterhub_message, chosen=None)


async def _if_available(bursar: Bursar, path: str) -> list[Json]:
    """For what a student can start without."""
    try:
        return await bursar.items(path, patience_seconds=0)
    except Refused:
        return []


def _can_be_chosen(budget: Json) -> bool:
    return bool(budget["canStart"] or budget["refusal"].get("canDisplace"))


async def load(bursar: Bursar, login: str, last_job: Json | None) -> str:
    budgets, pools, directories = await asyncio.gather(
        notebook_budgets(bursar, login),
        _if_available(bursar, "/v1/pools"),
        _if_available(bursar, user_path(login, "storage")),
    )
    if not budgets:
        return notice(no_course(login))
    budgets.sort(key=lambda budget: (not budget["canStart"], not _can_be_chosen(budget), budget["courseName"]))
    offered = {budget["account"]: budget for budget in budgets if _can_be_chosen(budget)}
    last_account = last_job and last_job["account"]
    return _render(
        notice=None,
        budgets=budgets,
        offered=offered,
        chosen=last_account if last_account in offered else next(iter(offered), None),
        pools={pool["name"]: pool for pool in pools},
        gpu_models=sorted({model for budget in offered.values() for model in budget.get("gpuModels", [])}),
        must_state={field for budget in offered.values() for field in budget.get("mustState", [])},
        home=next((directory for directory in directories if directory["area"] == "home"), None),
        last_job=last_job,
    )
