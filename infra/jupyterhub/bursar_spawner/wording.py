"""Bursar's numbers and states, as a student reads them."""

import math
from datetime import datetime

from .client import Json

ORDINARY_STOP = "Stopped through JupyterHub."


def duration(seconds: float) -> str:
    """Rounded down, so that it never promises more than there is."""
    if seconds < 60:
        return f"{int(seconds)} s" if seconds else "0 h"
    hours, minutes = divmod(int(seconds) // 60, 60)
    return " ".join(f"{count} {unit}" for count, unit in ((hours, "h"), (minutes, "min")) if count)


def size(byte_count: int) -> str:
    if byte_count < 10**9:
        return f"{byte_count // 10**6} MB"
    return f"{byte_count // 10**8 / 10:g} GB"


def availability(pool: Json) -> str:
    kind, unit = ("gpus", "GPUs") if pool["total"]["gpus"] else ("cpus", "cores")
    sentence = f"Free now: {pool['free'][kind]} of {pool['total'][kind]} {unit}"
    if len(pool["gpuModels"]) > 1:
        models = ", ".join(f"{model['free']} {model['model'] or 'other'}" for model in pool["gpuModels"])
        sentence += f" ({models})"
    if pool["preemptible"][kind]:
        sentence += f", and {pool['preemptible'][kind]} from batch jobs"
    return sentence


def waiting(job: Json, now: datetime) -> str:
    place = job["queuePosition"]
    sentences = [f"You are number {place} in the queue." if place else "Waiting for a node.", job["reason"]]
    if job["expectedStartAt"]:
        expected = datetime.fromisoformat(job["expectedStartAt"].replace("Z", "+00:00"))
        minutes = max(1, math.ceil((expected - now).total_seconds() / 60))
        sentences.append(f"Expected to start within {duration(minutes * 60)}.")
    return " ".join(filter(None, sentences))


def ending(job: Json) -> str:
    """Completes a sentence that begins "Your server"."""
    exit_code = "" if job["exitCode"] is None else f" with exit code {job['exitCode']}"
    log = f" Its log is bursar-{job['id']}.out in your home." if job["runs"] else ""
    reason = f" {job['reason']}" if job["reason"] else ""
    match job["state"]:
        case "timeout":
            return f"reached its time limit of {duration(job['timeLimitSeconds'])}."
        case "out_of_memory":
            return f"ran out of its {size(job['resources']['memoryBytes'])} of memory."
        case "cancelled" if ORDINARY_STOP in reason:
            return "was stopped through JupyterHub."
        case "cancelled":
            return f"was stopped.{reason}"
        case "completed":
            return "shut itself down."
        case _:
            return f"failed{exit_code}.{reason}{log}"
