#!/usr/bin/env bash
# The LDAP server and the NSS module that the identity tests run.
set -euo pipefail
DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends slapd libnss-extrausers openssl
