#!/bin/sh
# JupyterHub, JupyterLab and the Python linters, where students' jobs can read them.
set -eu
DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends procps
prefix=${BURSAR_TEST_HUB_ENV:-/opt/bursar-hub}
[ -x "$prefix/bin/jupyterhub" ] && exit
umask 022
micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
  python=3.12 'jupyterhub=5.*' jupyterlab configurable-http-proxy ruff mypy pip setuptools
