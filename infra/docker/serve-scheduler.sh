#!/bin/sh
# Docker mounts a container's own cgroups read-only, and the scheduler makes those of its jobs beneath them.
set -eu
findmnt --noheadings --list --output TARGET --types cgroup,cgroup2 | xargs --no-run-if-empty -n 1 mount -o remount,bind,rw
exec bursar serve scheduler
