"""A script, run as `python script.py` would run it, except that a last bare expression is printed."""

import ast
import sys
from types import ModuleType

from .charts import Charts
from .describe import explain
from .job import give_up_rights, read_job

_FILENAME = "script.py"


def main() -> None:
    """Run the script, and send "ended" with the error, if any. An ordinary exit then flushes its files."""
    job, send = read_job()
    give_up_rights(job, send)
    send("ended", _run(job["script"]))


def _run(code: str) -> str:
    charts = Charts()
    try:
        try:
            _execute(code)
        except SystemExit as ending:
            if ending.code:
                raise
        charts.save()
    except BaseException as error:
        return explain(error, _FILENAME, code)
    return ""


def _execute(code: str) -> None:
    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__file__ = sys.argv[0] = _FILENAME
    tree = ast.parse(code, _FILENAME)
    last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    exec(compile(tree, _FILENAME, "exec"), vars(module))
    if last:  # compiled as the interactive prompt would, which prints any value but None
        exec(compile(ast.Interactive([last]), _FILENAME, "single"), vars(module))
