#!/bin/sh
# Ruff on all Python, and mypy on the spawner. Needs .ci/install/hub.sh.
set -eu
bin=${BURSAR_TEST_HUB_ENV:-/opt/bursar-hub}/bin
cd "$(dirname "$0")/.."
"$bin/ruff" check --config infra/jupyterhub/pyproject.toml .
"$bin/ruff" format --config infra/jupyterhub/pyproject.toml --check --exclude '*.md' .
cd infra/jupyterhub
"$bin/mypy"
