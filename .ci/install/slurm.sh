#!/bin/sh
# Slurm with its accounting database. The tests start private daemons, so the packages' own services are not needed.
set -eu
DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends \
  slurm-wlm slurmdbd slurmrestd slurm-wlm-jwt-plugin munge mariadb-server
