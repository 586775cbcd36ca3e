"""Install this checkout into the environment whose Python runs this. The Makefile calls it.

uv does the work, because it takes seconds where pip takes minutes.
"""

import argparse
import ast
import os
import platform
import signal
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent
PINS = CHECKOUT / "constraints.txt"
NOTE = Path(sys.prefix) / "without-baselines.txt"  # the site shows it; see `install_note`
HAS_BASELINES = Path(sys.prefix) / "baselines-installed"
EXTRAS = {"site": [], "baselines": ["baselines"], "all": ["baselines", "s3", "dev"]}
UV = [sys.executable, "-m", "uv", "pip"]
FITTING_TORCH = "--torch-backend=auto"
# uv reads none of pip's settings, but whoever has named a mirror to pip means it here too.
UV_NAMES = {
    "index-url": "UV_DEFAULT_INDEX",
    "extra-index-url": "UV_INDEX",
    "find-links": "UV_FIND_LINKS",
    "no-index": "UV_OFFLINE",
    "cert": "SSL_CERT_FILE",
}


def pip(*arguments: str) -> str:
    command = [sys.executable, "-m", "pip", "--disable-pip-version-check", *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def adopt_pip_settings() -> None:
    given = dict(line.split("=", 1) for line in pip("config", "list").splitlines())
    for name, variable in UV_NAMES.items():
        for section in (":env:", "install", "global"):
            if value := given.get(f"{section}.{name}"):
                separator = "," if name == "find-links" else " "
                os.environ.setdefault(variable, separator.join(ast.literal_eval(value).split()))
    os.environ.setdefault("UV_INDEX_STRATEGY", "unsafe-best-match")  # as pip chooses


def trial(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([*UV, "install", "--dry-run", *arguments], capture_output=True, text=True)


def has_no_solution(tried: subprocess.CompletedProcess[str]) -> bool:
    """As against a fault of the network or the disk."""
    return "No solution found" in tried.stderr


def torch_options(pins: list[str]) -> list[str]:
    """The build that suits this machine, so without gigabytes of CUDA unless it has a GPU.

    PyTorch's own index has those. It is not asked if this machine has sources of its own.
    """
    own_sources = any(os.environ.get(name) for name in UV_NAMES.values() if name.startswith("UV"))
    if not own_sources and trial("--no-deps", *pins, FITTING_TORCH, "torch").returncode == 0:
        return [FITTING_TORCH]
    if has_no_solution(trial("--no-deps", *pins, "torch")):
        machine = f"{platform.system()} on {platform.machine()}, Python {platform.python_version()}"
        raise LookupError(f"no build of torch was found for this machine ({machine})")
    return []


def lowest_versions() -> Path:
    """The lowest that pyproject.toml allows, of all that the package needs to run."""
    path = Path(sys.prefix) / "lowest.txt"
    options = ["--resolution=lowest-direct", "--extra=baselines", "--extra=s3", "--quiet"]
    path.unlink(missing_ok=True)
    subprocess.run([*UV, "compile", "pyproject.toml", *options, "-o", path], check=True)
    return path


def install(part: str, versions: str) -> None:
    pip("install", "--quiet", "-c", PINS.name, "uv")
    adopt_pip_settings()
    pins = ["-c", os.path.relpath(lowest_versions()) if versions == "lowest" else PINS.name]
    extras = [f"--extra={name}" for name in EXTRAS[part]]
    torch = torch_options(pins) if extras else []
    wanted = ["-e", ".", "-r", "pyproject.toml", *extras, *torch]
    if versions == "pinned":
        wanted.append("--only-binary=:all:")  # nobody should need a compiler
        if has_no_solution(trial(*pins, *wanted)):  # as for cryptography on an Intel Mac
            print("Not every pinned version has a build for this machine. Taking others that do.")
            pins = []
    if extras:
        # openSMILE imports soundfile, which also has a build without its C library. uv takes that
        # one if the first of several indexes has no other, while pip chooses among them all.
        pip("install", "--no-deps", *pins, "soundfile")
    subprocess.run([*UV, "install", *pins, *wanted], check=True)
    if extras:
        HAS_BASELINES.touch()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=EXTRAS)
    parser.add_argument("--versions", choices=["pinned", "lowest"], default="pinned")
    arguments = parser.parse_args()
    os.chdir(CHECKOUT)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that uv ends with us
    if arguments.part == "baselines":
        if HAS_BASELINES.exists():
            return
        print(
            "Installing torch and what else the baselines need. They train after that.", flush=True
        )
        NOTE.write_text("The packages for training are being installed. That can take minutes.")
    HAS_BASELINES.unlink(missing_ok=True)  # the pins may have changed
    try:
        install(arguments.part, arguments.versions)
    except KeyboardInterrupt:
        NOTE.unlink(missing_ok=True)
        sys.exit(130)
    except (LookupError, subprocess.CalledProcessError) as error:
        if arguments.part == "site":
            sys.exit("The site's packages could not be installed.")
        why = error if isinstance(error, LookupError) else "their packages could not be installed"
        if arguments.part == "all":
            sys.exit(f"The tests cannot run here: {why}. `make demo` needs fewer packages.")
        NOTE.write_text(f"No baselines can be trained here: {why}. The site works without them.")
        sys.exit(NOTE.read_text())
    NOTE.unlink(missing_ok=True)


if __name__ == "__main__":
    main()
