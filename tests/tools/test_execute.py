import io
import os
import threading

import pytest
from PIL import Image

from greenroom.core.sandbox import sandbox, script
from greenroom.core.tools.base import Context, Output
from greenroom.core.tools.execute import execute_tool
from greenroom.core.tools.toolbox import Toolbox

pytestmark = pytest.mark.slow


@pytest.fixture
def execute(call, checker):
    if checker.status.mode == "off":
        pytest.skip(checker.status.detail)
    return lambda code, context=None: call("execute_code", context, code=code)


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("if __name__ == '__main__':\n    print('你好')", "你好"),
        ("x = 6\nprint('first')\nx * 7", "first\n42"),
        ("```python\nprint(1)\n```", "1"),
        ("import sys\nprint(1)\nsys.exit(0)", "1"),
        (
            "import timeit\ndef f(): pass\ntimeit.timeit('f()', 'from __main__ import f', number=1) > 0",
            "True",
        ),
        ("import threading\nthreading.Timer(0.1, print, ['late']).start()", "late"),
        ("x = 1", "The script ran and printed nothing. Use print() to see a value."),
    ],
)
def test_a_script_gives_what_it_prints_and_its_last_value(execute, code, text):
    assert execute(code) == Output(text)


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("print('before')\n1 / 0", "before\nZeroDivisionError: division by zero (line 2: 1 / 0)"),
        ("x = (", "SyntaxError: '(' was never closed (line 1: x = ()"),
        ("import os\nos._exit(0)", "The program exited early (status 0)"),
        ("raise SystemExit(2)", "The program exited early (SystemExit: 2) (line 1: raise SystemExit(2))"),
    ],
)
def test_an_error_comes_with_its_line(execute, code, text):
    assert execute(code) == Output(text, failed=True)


def test_an_interval_timer_interrupts_a_loop(execute):
    code = """
import signal
def ring(*_): raise TimeoutError
signal.signal(signal.SIGALRM, ring)
signal.setitimer(signal.ITIMER_REAL, 0.02)
def spin():
    while True: pass
try:
    spin()
except TimeoutError:
    print("rang")
"""
    assert execute(code) == Output("rang")


def test_long_output_keeps_its_end(execute):
    assert execute("for n in range(20_000): print(n)").text.endswith("19998\n19999")


def test_new_and_changed_files_come_back(execute):
    code = """
import helper, os
left_open = open("new.bin", "wb")
left_open.write(open("same.bin", "rb").read())
open("log.txt", "a").write(helper.WORD)
os.mkdir("out")
for name in (".hidden", "out/deep.txt"): open(name, "w").close()
"""
    output = execute(code, Context({"same.bin": b"\xff\0", "log.txt": b"a", "helper.py": b"WORD = 'b'"}))
    assert output.files == {"log.txt": b"ab", "new.bin": b"\xff\0"}
    assert "Saved log.txt, new.bin." in output.text and "Not kept: 'out/deep.txt'" in output.text


def test_too_many_or_too_large_files_are_left_behind_and_said_to_be(execute):
    output = execute(
        "open('0', 'wb').write(bytes(6_000_000))\nfor n in range(30): open(f'f{n}', 'w').close()"
    )
    assert len(output.files) == 20 and "0" not in output.files
    assert "6,000,000 bytes" in output.text and "One call may save 20 files" in output.text


def test_links_and_pipes_are_never_opened(tmp_path):
    (tmp_path / "plain").write_bytes(b"x")
    (tmp_path / "link").symlink_to(tmp_path / "plain")
    (tmp_path / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe")
    assert dict(script._files(tmp_path)) == {"plain": b"x"}


def test_a_script_is_confined(execute, tmp_path):
    (tmp_path / "canary").write_text("x")
    output = execute(f"open({str(tmp_path / 'canary')!r}).read()")
    assert output.failed and "PermissionError" in output.text and str(tmp_path) not in output.text


def test_a_timeout_keeps_what_was_printed(execute, monkeypatch):
    monkeypatch.setattr(script, "SCRIPT_SECONDS", 1.5)
    assert execute("import time\nprint('so far')\ntime.sleep(60)") == Output(
        "so far\nTimed out after 1.5 s", True
    )


def test_a_cancel_ends_the_script(execute):
    context = Context()
    threading.Timer(0.2, context.cancel.set).start()
    assert "cancelled" in execute("import time\ntime.sleep(60)", context).text


def test_without_a_sandbox_nothing_runs(monkeypatch):
    monkeypatch.setattr(sandbox.Sandbox, "_flaw", lambda *_: "no Landlock")
    output = Toolbox([execute_tool(sandbox.Sandbox())]).run("execute_code", {"code": "print(1)"}, Context())
    assert output.failed
    assert output.text.startswith("Execution is off") and "no Landlock" in output.text


def test_each_chart_comes_back_once_whether_saved_shown_or_left_open(execute):
    code = """
import matplotlib
matplotlib.use("Agg")
import matplotlib.pyplot as plt
plt.plot([1, 2]); plt.savefig("saved.png"); plt.show()
plt.plot([2, 1]); plt.show(); plt.savefig("late.png")
plt.plot([3, 1]); plt.show(); plt.close()
plt.rcParams["font.sans-serif"] = ["A font that is missing"]
plt.bar(["快", "慢"], [1, 2]);
x = 0
"""
    output = execute(code, Context({"figure-1.png": b"older"}))
    assert output.text == "Saved figure-2.png, figure-3.png, late.png, saved.png."
    for data in output.files.values():
        darkest, _ = Image.open(io.BytesIO(data)).convert("L").getextrema()
        assert darkest < 100, "The picture is blank."
