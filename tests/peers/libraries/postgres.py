"""A PostgreSQL of our own, in a temporary folder, that listens only on a Unix socket there."""

import os
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

# The server quits when its stdin closes, and so even if this process is killed.
WATCHED = 'exec 3<&0; (read line <&3; kill -QUIT $$) 2>/dev/null & exec "$@"'


def account():
    """Who runs PostgreSQL's programs, which refuse to run as root."""
    nobody = {"user": "nobody", "group": 65534, "extra_groups": []}
    return nobody if os.geteuid() == 0 else {}


def installation():
    """The folder of programs of the first PostgreSQL that has pgvector, or None."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    for folder in [*os.get_exec_path(), *debian]:
        if found := shutil.which("postgres", path=folder):
            programs = Path(found).resolve().parent
            with suppress(OSError):  # it has no pg_config, or the account may not run it
                command = [programs / "pg_config", "--sharedir"]
                shared = subprocess.check_output(command, text=True, **account()).strip()
                if Path(shared, "extension", "vector.control").exists():
                    return programs
    return None


@contextmanager
def running(programs):
    """The connection string of a new server, which is stopped and deleted afterwards."""
    with TemporaryDirectory(prefix="refknn-") as folder:  # which only its owner can enter
        how = {"cwd": folder, "stdout": subprocess.DEVNULL, **account()}
        if "user" in how:
            shutil.chown(folder, how["user"])
        setup = ["-D", "data", "-U", "refknn", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"]
        subprocess.run([programs / "initdb", *setup], check=True, **how)
        options = ["-D", "data", "-k", folder, "-h", "", "-p", "5432", "-F"]
        command = ["sh", "-c", WATCHED, "sh", programs / "postgres", *options]
        log = Path(folder, "log")
        # Each part is stated, so that no PG* variable can lead to another server.
        address = f"host='{folder}' hostaddr='' port=5432 user=refknn dbname=postgres"
        with (
            log.open("w") as errors,
            subprocess.Popen(command, stdin=subprocess.PIPE, stderr=errors, **how) as server,
        ):
            while (status := subprocess.call([programs / "pg_isready", "-q", "-d", address])) != 0:
                if server.poll() is not None or status > 2:  # 3: it could not even ask
                    raise RuntimeError(f"PostgreSQL did not start:\n{log.read_text()}")
                time.sleep(0.05)
            asked(programs, address, "CREATE EXTENSION vector")
            yield address


def asked(programs, address, sql):
    """What the server replies to a statement."""
    command = [programs / "psql", "-qtAX", "-d", address, "-c", sql]
    return subprocess.check_output(command, text=True).strip()
