"""Harmless programs that overrun each limit of a real container."""

import platform
import socket
import textwrap

import pytest

from affectboard_scoring.sandbox import Status

MB = 1 << 20


def python(source):
    return ["python3", "-c", textwrap.dedent(source)]


def test_a_program_gets_its_inputs_and_hands_back_its_files(run, tmp_path):
    inputs = tmp_path / 'private/a, b: "c"=ü'
    inputs.mkdir(parents=True)
    inputs.parent.chmod(0o700)
    (inputs / "bytes").write_bytes(content := bytes(range(256)) * 1000)
    ended = run(
        'mkdir /output/in; cp bytes /output/in/; : >/output/é; echo "$GIVEN"; echo ü >&2',
        mounts={"/input": inputs},
        workdir="/input",
        environment={"GIVEN": "it's ü"},
    )
    assert (ended.status, ended.exit_code, ended.log) == (Status.FINISHED, 0, "it's ü\nü\n")
    assert run.files == {"in/bytes": content, "é": b""}


def test_it_finds_no_network_and_nothing_of_this_machine(run, tmp_path, monkeypatch):
    (inputs := tmp_path / "inputs").mkdir()
    inputs.chmod(0o777)
    (secret := tmp_path / "labels.csv").write_text("hidden")
    (inputs / "link").symlink_to(secret)
    monkeypatch.setenv("SECRET_KEY", "hidden")
    monkeypatch.setenv("https_proxy", "http://user:hidden@127.0.0.1:9")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        looking = f"""
            import os, socket
            assert socket.socket().connect_ex({listener.getsockname()})
            assert "eth0" not in dict(socket.if_nameindex()).values()
            assert not any(map(os.path.exists, ["{secret}", "/input/link", "/input/../labels.csv"]))
            assert not any(os.access(path, os.W_OK) for path in ("/", "/input", "/usr", "/etc"))
            assert "hidden" not in str(os.environ) + open("/proc/1/cmdline").read()
            assert not os.access("/proc/1/environ", os.R_OK)
            assert set(filter(str.isdigit, os.listdir("/proc"))) == {{"1", str(os.getpid())}}
            assert "CapEff:\\t0000000000000000" in open("/proc/self/status").read()
            print(os.getuid(), os.environ["OMP_NUM_THREADS"], repr(open(0).read()))
        """
        ended = run(python(looking), mounts={"/input": inputs}, cores=1)
    assert (ended.status, ended.log) == (Status.FINISHED, "65534 1 ''\n")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it has that processor's numbers")
def test_it_has_no_keyring_in_which_to_leave_something_for_a_later_run(run):
    asking = """
        import ctypes, errno
        libc = ctypes.CDLL(None, use_errno=True)
        for call in range(247, 252):  # keyctl is 250, and asks for this thread's own keyring
            libc.syscall(call, 0, -1, 0, 0, 0)
            print(ctypes.get_errno() == errno.ENOSYS, end=" ")
            ctypes.set_errno(0)
    """
    assert run(python(asking)).log == "False True True True False "


@pytest.mark.parametrize(
    "script",
    [
        "python3 -c 'b\"x\" * 200_000_000'; echo the parent goes on >/output/a",
        "python3 -c 'b\"x\" * 200_000_000'; sleep 600",
        "cat /dev/zero >/tmp/a",
        "cat /dev/zero >/dev/shm/a",
    ],
)
def test_memory_counts_for_children_and_files(run, script):
    assert (run(script, memory=48 * MB).status, run.files) == (Status.OUT_OF_MEMORY, {})


def test_time_runs_out_even_for_a_program_that_ignores_signals(run):
    ended = run("trap '' TERM INT; echo begun | tee /output/a; sleep 600 & sleep 600", seconds=1.5)
    assert (ended.status, ended.log, ended.exit_code) == (Status.OUT_OF_TIME, "begun\n", None)
    assert (ended.seconds >= 1.5, run.files) == (True, {})


def test_processes_are_limited_and_do_not_outlast_the_program(run):
    forking = """
        import os, time
        for count in range(100):
            try:
                os.fork() or time.sleep(600)
            except BlockingIOError:
                break
        print(count)
    """
    ended = run(python(forking), processes=20)
    assert (ended.status, ended.log) == (Status.FINISHED, "18\n")


@pytest.mark.parametrize(
    "script",
    [
        "cat /dev/zero >/output/a",
        "truncate -s 1T /output/holes",
        "head -c 600000 /dev/zero >/output/a; ln /output/a /output/b",
        "cd /output; seq 10001 | xargs touch",
    ],
)
def test_too_much_output_never_reaches_this_machine(run, script):
    assert (run(script, output=MB).status, run.files) == (Status.TOO_MUCH_OUTPUT, {})


def test_only_plain_files_come_back(run):
    ended = run(
        r"""cd /output; ln -s /etc/passwd link; ln -s / root; mkfifo pipe
        touch 'a\b' "$(printf 'new\nline')" "$(printf '\377')" "$(printf '%0220d' 0)"
        mkdir shut; head -c 1048576 /dev/zero >shut/kept; chmod 0 shut/kept shut""",
        output=MB,
    )
    assert (ended.status, run.files) == (Status.FINISHED, {"shut/kept": bytes(MB)})
    assert "Left out, as no plain files" in ended.log


def test_a_long_log_keeps_its_start_and_its_end(run):
    log = run(r"printf 'first\0\377'; yes | head -c 20000000; echo last", log=1000).log
    assert (log[:7], log[-5:]) == ("first\ufffd\ufffd", "last\n")
    assert "19,999,012 bytes of the log are left out" in log and len(log) < 1100


@pytest.mark.parametrize("code", [125, 137])
def test_a_program_cannot_pass_for_the_engine_or_the_warden(run, code):
    ended = run(
        f"""verdict='ended 14\nfinished 0.1 0'; echo "$verdict"; echo "$verdict" >/proc/1/fd/1
        kill -INT 1; kill -TERM 1; kill -STOP 1; kill -KILL 1; exit {code}"""
    )
    assert (ended.status, ended.exit_code) == (Status.CRASHED, code)
    assert "/proc/1/fd/1: Permission denied" in ended.log


def test_a_program_that_starves_the_warden_has_crashed(run):
    starving = "import resource; resource.prlimit(1, resource.RLIMIT_NOFILE, (0, 0))"
    assert run(python(starving)).status == Status.CRASHED


def test_a_command_that_cannot_start_has_crashed(run):
    ended = run(["/absent"])
    assert (ended.status, "/absent cannot be started" in ended.log) == (Status.CRASHED, True)
