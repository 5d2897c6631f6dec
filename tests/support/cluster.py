"""A real Ray cluster on loopback addresses, whose second node can be killed."""

import os
import secrets
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from support.command import python_path
from support.server import eventually

HOSTS = {"head": "127.0.0.2", "second": "127.0.0.3"}
"""Ray would replace 127.0.0.1 with the machine's outer address."""
MEMBER = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
"""The environment of the nodes, and of whoever joins them."""
QUICK_TO_NOTICE = (
    '{"health_check_initial_delay_ms": 0, "health_check_period_ms": 500,'
    ' "health_check_failure_threshold": 6}'
)


class Node:
    def __init__(self, home, name, *arguments):
        self.log = home / f"{name}.log"
        command = [Path(sys.executable).with_name("ray"), "start", "--block", "--num-cpus=1"]
        command += [f"--node-ip-address={HOSTS[name]}", "--dashboard-agent-listen-port=0"]
        command += ["--object-store-memory=100000000", "--disable-usage-stats", *arguments]
        settings = {"HOME": str(home), "PYTHONPATH": python_path(), "NODE": name, **MEMBER}
        # Ray's workers usually give way to all else, and would starve beside other tests.
        settings |= {"RAY_worker_niceness": "0", "PYTHONUNBUFFERED": "1"}
        with self.log.open("w") as log:
            environment = os.environ | settings
            self.process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)

    def wait(self):
        eventually(lambda: "--block" in self.log.read_text() or self.process.poll(), seconds=120)
        assert self.process.poll() is None, self.log.read_text()

    def kill(self):
        """All of its processes at once, as when a machine loses power."""
        if self.process.poll() is None:
            root = psutil.Process(self.process.pid)
            for process in [root, *root.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self.process.wait()


@contextmanager
def two_nodes():
    """Yields the address, and the node that is not the head."""
    with socket.create_server((HOSTS["head"], 0)) as probe:
        port = probe.getsockname()[1]
    address = f"{HOSTS['head']}:{port}"
    # Ray's sockets need a short path.
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder:
        home, nodes = Path(folder), []
        # Without this file a head asks the clouds' metadata addresses where it runs.
        (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        head = ["--head", f"--port={port}", f"--temp-dir={home}", "--include-dashboard=false"]
        try:
            nodes.append(Node(home, "head", *head, f"--system-config={QUICK_TO_NOTICE}"))
            nodes[0].wait()
            nodes.append(Node(home, "second", f"--address={address}"))
            nodes[1].wait()
            yield address, nodes[1]
        finally:
            for node in reversed(nodes):
                node.kill()
