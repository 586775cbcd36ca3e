"""What Docker's real client makes of our options. The daemon is a stand-in that runs nothing."""

import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from affectboard_scoring.sandbox import Engine, EngineFault, Limits, Program

pytestmark = pytest.mark.skipif(not shutil.which("docker"), reason="Docker's client is absent")


class Daemon(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(200)
        self.send_header("Api-Version", "1.44")
        self.end_headers()

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.asked.append(json.loads(body))
        self.send_error(404, "No such image")

    def log_message(self, *_):
        pass


def test_the_client_asks_for_every_limit_and_pulls_nothing(tmp_path):
    if "podman" in Engine("docker").ask("--version").lower():
        pytest.skip("this docker is Podman")
    inputs = tmp_path / 'a, b: "c"=d'
    limits = Limits(memory=1 << 30, cores=1, processes=20, gpu=True)
    with HTTPServer(("127.0.0.1", 0), Daemon) as daemon:
        daemon.asked = []
        threading.Thread(target=daemon.serve_forever, daemon=True).start()
        command = f"docker --config {tmp_path} --host tcp://127.0.0.1:{daemon.server_port}"
        with pytest.raises(EngineFault, match="No such image"):
            program = Program("mine", ["true"], {"/input": inputs}, limits)
            Engine(command, gpus="0,1").run(program, tmp_path / "output")
        daemon.shutdown()
    (container,) = daemon.asked
    wanted = {
        "AutoRemove": True,
        "CapDrop": ["ALL"],
        "Init": False,
        "LogConfig": {"Type": "none", "Config": {}},
        "Memory": 1 << 30,
        "MemorySwap": 1 << 30,
        "Mounts": [{"Type": "bind", "Source": str(inputs), "Target": "/input", "ReadOnly": True}],
        "NanoCpus": 10**9,
        "NetworkMode": "none",
        "PidsLimit": 20,
        "ReadonlyRootfs": True,
        "SecurityOpt": ["no-new-privileges"],
    }
    host = container["HostConfig"]
    assert {key: host[key] for key in wanted} == wanted
    assert set(host["Tmpfs"]) == {"/tmp", "/output"}
    assert host["DeviceRequests"][0]["DeviceIDs"] == ["0", "1"]
    assert (container["User"], container["Entrypoint"]) == ("65534:65534", ["python3"])
    assert container["Healthcheck"] == {"Test": ["NONE"]}
    assert container["StdinOnce"]  # so the warden learns when the client is gone
