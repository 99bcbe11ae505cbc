"""Starting the service and the mock API on loopback, and putting load on them."""

import collections
import contextlib
import hashlib
import json
import os
import pathlib
import re
import socket
import statistics
import subprocess
import tempfile
import time
import urllib.request

HERE = pathlib.Path(__file__).parent
BIN = pathlib.Path(os.environ.get("BUILD", "build"), "bin")
Load = collections.namedtuple("Load", "rate p50_us p99_us failures")

NGINX = """daemon off; master_process off; pid {folder}/pid; error_log {folder}/log;
events {{}}
http {{
  access_log off; keepalive_requests 100000000;
  client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder}; uwsgi_temp_path {folder}; scgi_temp_path {folder};
  server {{ listen 127.0.0.1:{port}; default_type application/json; return 200 '{{"id": 7, "tags": ["a", "b"]}}'; }}
}}"""


def wait_until(condition, what):
    for _ in range(3000):
        if found := condition():
            return found
        time.sleep(0.01)
    raise SystemExit(f"never happened: {what}")


@contextlib.contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.send_signal(2)


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def fast_api():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        pathlib.Path(folder, "conf").write_text(NGINX.format(folder=folder, port=port))
        with running(["/usr/sbin/nginx", "-e", f"{folder}/log", "-c", f"{folder}/conf"]):
            wait_until(lambda: accepts(port), "nginx's start")
            yield f"http://127.0.0.1:{port}/"


class Client:
    def __init__(self, url, tenant="bench"):
        self.url = url
        self.headers = {"Content-Type": "application/json", "Authorization": f"Bearer {tenant}"}

    def send_raw(self, path, body=None, method=None):
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        with urllib.request.urlopen(urllib.request.Request(self.url + path, data, self.headers, method=method), timeout=120) as reply:
            return reply.read()

    def send(self, *request):
        return json.loads(self.send_raw(*request))

    @contextlib.contextmanager
    def loading(self, path, bodies, connections, seconds):
        """Yields a function that waits for the load to end, and gives its Load."""
        with tempfile.NamedTemporaryFile("w") as file:
            file.writelines(json.dumps(body) + "\n" for body in bodies)
            file.flush()
            command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=60s", "-s", HERE / "load.lua", self.url + path]
            command += [f"--header={name}: {value}" for name, value in self.headers.items()]
            with running(command, env=os.environ | {"BODIES": file.name}, stdout=subprocess.PIPE, text=True) as wrk:
                yield lambda: Load(*map(float, wrk.communicate()[0].splitlines()[-1].split()))

    def load(self, path, bodies, connections=1, seconds=1):
        with self.loading(path, bodies, connections, seconds) as result:
            load = result()
        if load.failures or not load.rate:
            raise SystemExit(f"{self.url}{path}: {load}")
        return load


def median(loads):
    return Load(*map(statistics.median, zip(*loads)))


@contextlib.contextmanager
def service(tenants, *flags):
    """With tokens, the audit log and every layer that can be had. A tenant's token is its name. Yields its URL and pid."""
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        (folder / "tenants").mkdir()
        for tenant, settings in tenants.items():
            token = {"token_sha256": [hashlib.sha256(tenant.encode()).hexdigest()]}
            (folder / f"tenants/{tenant}.json").write_text(json.dumps(settings | token))
        command = [BIN / "ainl-supervisor", "--listen=127.0.0.1:0", f"--state-dir={folder}/state", f"--tenants={folder}/tenants"]
        command += ["--profile=operator_full", "--enable-adapter=ptc_runner", *flags]
        command += [f"--waive-layer={layer}" for layer in ("uids", "namespaces", "landlock")]
        with open(folder / "log", "w") as log, running(command, stderr=log) as supervisor:
            ready = wait_until(lambda: re.search(r'"listen":"([^"]+)', (folder / "log").read_text()), "the service's start")
            yield f"http://{ready[1]}", supervisor.pid


def pss_mb(pid):
    """Of a process and its descendants. Only root can read a confined process's."""
    try:
        own = int(re.search(r"Pss: +(\d+)", pathlib.Path(f"/proc/{pid}/smaps_rollup").read_text())[1]) / 1024
        return own + sum(map(pss_mb, pathlib.Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))
    except (FileNotFoundError, ProcessLookupError):
        return 0
    except PermissionError:
        return float("nan")


def command_ms(command, times=100):
    def once():
        start = time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        return (time.perf_counter() - start) * 1000

    return statistics.median(once() for _ in range(times))
