"""Stands in for a notebook server at a hundredth of its cost. It answers every request with its environment."""

import json
import os
import socket
import sys
import time

user = os.environ["USER"]
if user == "crasher":
    sys.exit(3)
ballast = b"x" * 300_000_000 if user == "glutton" else None
while user.startswith("slow") and not os.access("boot", os.F_OK):
    time.sleep(0.05)

host, port = os.environ["JUPYTERHUB_SERVICE_URL"].split("/")[2].split(":")
body = json.dumps(dict(os.environ))
head = f"HTTP/1.1 200 OK\r\nContent-Length: {len(body)}\r\nConnection: close\r\nX-JupyterHub-Version: 5.0.0"
listener = socket.create_server((host, int(port)))
while True:
    with listener.accept()[0] as connection:
        if connection.recv(65536):
            connection.sendall(f"{head}\r\n\r\n{body}".encode())
