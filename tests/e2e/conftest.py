"""The `lariat` fixture runs the program under test in an empty folder."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from bigquery_dataset import Dataset
from google_fakes import EMULATOR_VARIABLES, ENDPOINT_VARIABLES, Google
from mariadb_server import running_mariadb
from odbc_sources import OdbcSource
from parquet_peers import running_peers
from postgresql_server import running_postgresql
from relay import Port
from servers import Server

ROOT = Path(__file__).resolve().parents[2]
SERVICE_FIXTURES = set(
    "google secure_google dataset emulator kafka postgresql mariadb parquet_peers".split()
)


def pytest_collection_modifyitems(items):
    for item in items:
        # A test may also be given the name of its fixture as a parameter.
        parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
        names = {*item.fixturenames, *(each for each in parameters if isinstance(each, str))}
        if names & SERVICE_FIXTURES:
            item.add_marker("service")


def pytest_terminal_summary(terminalreporter):
    """Shows what tests have measured with `record_property`."""
    for report in terminalreporter.getreports("passed"):
        for name, value in report.user_properties:
            terminalreporter.line(f"{name}: {value}")


class Lariat:
    def __init__(self, folder):
        self.path = str(Path(os.environ.get("LARIAT", ROOT / "build/lariat")).resolve())
        self.folder = folder
        self.root = ROOT

    @property
    def is_sanitized(self):
        """Sanitizers need their own allocator and more address space than a memory cap leaves."""
        return b"san_init" in Path(self.path).read_bytes()

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def __call__(self, *arguments, stdin="", status=0, env=None, **options):
        """Runs to the end and checks the exit status, unless that is None."""
        done = subprocess.run(
            [self.path, *map(str, arguments)],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            cwd=self.folder,
            env=os.environ | (env or {}),
            timeout=300,
            **options,
        )
        done.out = done.stdout.decode(errors="replace")
        done.err = done.stderr.decode(errors="replace")
        assert status is None or done.returncode == status, done.err
        return done

    def apply(self, recipe, records, *arguments):
        """Gives the rows and the error records that a recipe makes of some JSON objects."""
        done = self(
            "run",
            self.write("applied.recipe", recipe),
            *("--from", "jsonl", "--errors", "applied.errors", *arguments),
            stdin="".join(json.dumps(record) + "\n" for record in records),
        )
        errors = self.folder / "applied.errors"
        return self.objects(done.stdout), self.objects(errors.read_bytes())

    @staticmethod
    def objects(lines):
        return [json.loads(line) for line in lines.split(b"\n") if line]


@pytest.fixture(scope="session", autouse=True)
def nowhere():
    """No test may look for Google, so every service is at a port of ours that refuses calls."""
    with socket.socket() as held, pytest.MonkeyPatch.context() as patch:
        held.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{held.getsockname()[1]}"
        for name in (*EMULATOR_VARIABLES, "GCE_METADATA_HOST"):
            patch.setenv(name, address)
        for name in (*ENDPOINT_VARIABLES, "GOOGLE_APPLICATION_CREDENTIALS"):
            patch.delenv(name, raising=False)
        patch.setenv("CLOUDSDK_CONFIG", os.devnull)
        patch.setenv("no_proxy", "*")
        yield address


@pytest.fixture
def quickjs(lariat):
    """Skips a test that needs JavaScript, if this build has none."""
    lariat.write("probe.js", "function f() {}")
    probe = lariat("run", "probe.js:f", status=None)
    if "built without QuickJS" in probe.err:
        assert probe.returncode == 1 and "build-aux/setup --with-quickjs" in probe.err
        if os.environ.get("CI") == "true" and shutil.which("micromamba"):
            pytest.fail("build-aux/setup should have fetched QuickJS with micromamba")
        pytest.skip("NOT TESTED: JavaScript functions, as this build has no QuickJS")


@pytest.fixture
def google(monkeypatch):
    """The fake services, which the program under test is pointed at."""
    with Google() as fakes:
        for name, value in fakes.environment.items():
            monkeypatch.setenv(name, value)
        yield fakes


@pytest.fixture(scope="session")
def shared_google():
    with Google() as fakes:
        yield fakes


@pytest.fixture
def dataset(shared_google, lariat, monkeypatch):
    """A BigQuery dataset in fakes that outlast the test, which spares it their start."""
    for name, value in shared_google.environment.items():
        monkeypatch.setenv(name, value)
    return Dataset(shared_google, lariat)


@pytest.fixture(scope="session")
def tls_files(tmp_path_factory):
    key, certificate = (tmp_path_factory.mktemp("tls") / name for name in ("key", "certificate"))
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost".split()
    subprocess.run([*request, "-keyout", key, "-out", certificate], capture_output=True, check=True)
    return key, certificate


@pytest.fixture
def secure_google(monkeypatch, tls_files):
    """The same with TLS and tokens, which by default come from the fake metadata server."""
    with Google(*tls_files) as fakes:
        fakes.faults(needsToken=True)
        for name in ENDPOINT_VARIABLES:
            monkeypatch.setenv(name, f"https://localhost:{fakes.front_port}")
        for name in EMULATOR_VARIABLES:
            monkeypatch.delenv(name)
        monkeypatch.setenv("GCE_METADATA_HOST", fakes.environment["GCE_METADATA_HOST"])
        monkeypatch.setenv("SSL_CERT_FILE", str(tls_files[1]))
        yield fakes


@pytest.fixture(scope="session")
def postgresql_server():
    with running_postgresql() as server:
        yield server


@pytest.fixture
def postgresql(postgresql_server):
    """An empty database on a real server."""
    with postgresql_server.new_database() as database:
        yield database


@pytest.fixture
def odbc(postgresql, tmp_path, monkeypatch):
    """That database as an ODBC data source."""
    return OdbcSource(postgresql, tmp_path / "odbc", monkeypatch)


@pytest.fixture(scope="session")
def mariadb_server():
    with running_mariadb() as server:
        yield server


@pytest.fixture
def mariadb(mariadb_server):
    """An empty database on a real server."""
    with mariadb_server.new_database() as database:
        yield database


@pytest.fixture(params=["postgresql", "mariadb"])
def database(request):
    """A database on each of the two servers in turn."""
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def parquet_peers():
    """pyarrow and DuckDB. The first run installs pyarrow."""
    if not shutil.which("micromamba") and os.environ.get("CI") != "true":
        pytest.skip("NOT TESTED: Parquet beside pyarrow, as there is no micromamba to install it")
    with running_peers(Path(Lariat(None).path).parent) as peers:
        yield peers


@pytest.fixture
def new_port():
    """Makes ports on loopback, which are closed after the test."""
    with contextlib.ExitStack() as ports:
        yield lambda: ports.enter_context(contextlib.closing(Port()))


@pytest.fixture
def lariat(tmp_path):
    return Lariat(tmp_path)


@pytest.fixture
def server(lariat):
    """A server that the test starts. It must end cleanly."""
    made = Server(lariat)
    yield made
    made.stop()
