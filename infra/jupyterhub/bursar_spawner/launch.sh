# Starts the notebook server on its node, as the student. Arguments: the hub's bin directory, the server's URL up to
# the port, its URL after the port, and its command.
set -eu
export PATH="$PATH:$1"
export JUPYTERHUB_SERVICE_URL="$2$BURSAR_PORT$3"
shift 3

# Not in the home: that may be full, and a notebook is how a student gets in to tidy up.
JUPYTER_RUNTIME_DIR=$(mktemp -d)
export JUPYTER_RUNTIME_DIR

# Kernels use sockets in that private directory. On TCP ports, anyone on the node could read their output.
echo '{"KernelManager": {"transport": "ipc"}}' >"$JUPYTER_RUNTIME_DIR/jupyter_server_config.json"
export JUPYTER_CONFIG_PATH="$JUPYTER_RUNTIME_DIR${JUPYTER_CONFIG_PATH:+:$JUPYTER_CONFIG_PATH}"

exec "$@"
