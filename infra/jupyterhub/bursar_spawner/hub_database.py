"""What the spawner needs of the hub's database, for which JupyterHub has no public interface."""

from typing import Any

from jupyterhub.utils import url_escape_path, url_path_join
from sqlalchemy.orm import object_session


def _session(spawner: Any) -> Any:
    return object_session(spawner.orm_spawner)


def save_state(spawner: Any) -> None:
    """The hub saves the state only once `start` returns, so a restart before that would lose the job."""
    spawner.orm_spawner.state = spawner.get_state()
    _session(spawner).commit()


def forget_option(spawner: Any, name: str) -> None:
    """The hub reuses the last options for a start that gives none."""
    spawner.orm_spawner.user_options = {key: value for key, value in spawner.user_options.items() if key != name}
    _session(spawner).commit()


def revoke_server_tokens(spawner: Any) -> None:
    """A hub that has restarted no longer knows which token it gave a server, and would leave it valid."""
    note = f"Server at {url_path_join(spawner.user.base_url, url_escape_path(spawner.name), '/')}"
    session = _session(spawner)
    for token in spawner.user.api_tokens:
        if token.note == note:
            session.delete(token)
    session.commit()
