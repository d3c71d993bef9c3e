"""Go."""

import json
import re
from collections import defaultdict
from pathlib import Path

from .base import Language
from .cases import Case, Status, Suite
from .environment import CACHE, Environment, ask
from .tree import text_of

_STATUSES: dict[str, Status] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}
_RUNNING = re.compile(r"=== (RUN|CONT|NAME|PAUSE) +(\S+)$")
_RESULT = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$")
_PACKAGE = re.compile(r"(ok  |FAIL)\t(\S+)(?:\t| (\[\w+ failed\]))")


def _usual_command(environment: Environment, test_files: list[str]) -> str | None:
    is_in_module = any((folder / "go.mod").is_file() for folder in environment.folders)
    return "go test ./..." if is_in_module and test_files else None


def _add_toolchain(environment: Environment) -> None:
    """Add the toolchain that go.mod names if `go` has downloaded it, and else the usual one."""
    question = ("go", "env", "GOROOT", "GOMODCACHE")
    if not (answer := ask(environment.root, *question, GOPROXY="off") or ask(Path("/"), *question)):
        return
    toolchain, modules = answer[-2:]
    environment.add_program(Path(toolchain, "bin", "go"))
    environment.readable += [Path(toolchain), Path(modules)]
    environment.variables |= {"GOMODCACHE": modules, "GOPROXY": "off", "GOTOOLCHAIN": "local"}
    environment.variables |= {"GOCACHE": f"{CACHE}/go", "GOFLAGS": "-v -count=1"}
    replaced = re.findall(r"=> +([./]\S+)", text_of(environment.tree, "go.mod"))
    environment.linked_packages += [environment.root / path for path in replaced]
    environment.found.append(f"Go from {toolchain}")


def read_go(output: str) -> list[Suite]:
    """Read what `go test -v` prints, also when it is wrapped by `-json`."""
    suites, cases, started = [], [], set()
    printed: defaultdict[str, list[str]] = defaultdict(list)
    current, concluded = "", False
    for line in _unwrapped(output).splitlines():
        if running := _RUNNING.search(line):
            started.add(current := running[2])
        elif (result := _RESULT.search(line)) and result[2] in started:
            cases.append(Case(current := result[2], _STATUSES[result[1]]))
        elif package := _PACKAGE.match(line):
            unfinished = sorted(started - {case.name for case in cases})
            cases += [Case(name, "failed") for name in unfinished]
            for case in cases:
                case.group = package[2]
                if case.status == "failed":
                    case.details = "\n".join(printed[case.name])
                    case.error = case.details.partition("\ngoroutine ")[0]
            suites.append(Suite("go", cases, concluded and not unfinished))
            cases, started, printed, current, concluded = [], set(), defaultdict(list), "", False
        elif line in ("PASS", "FAIL"):
            concluded = True
        else:
            printed[current].append(line.strip())
    return [*suites, Suite("go", cases)] if started else suites


def _unwrapped(output: str) -> str:
    packages: defaultdict[str, list[str]] = defaultdict(list)
    for line in re.findall(r'(?m)^\{"Time":.*"Output":.*\}$', output):
        try:
            event = json.loads(line)
            packages[str(event.get("Package"))].append(str(event["Output"]))
        except (ValueError, KeyError):
            continue
    return "".join(text for texts in packages.values() for text in texts) or output


GO = Language(
    name="Go",
    suffixes=(".go",),
    grammar="tree_sitter_go:language",
    functions=("function_declaration", "method_declaration"),
    types=("type_spec",),
    imports=("import_declaration",),
    throw='if true { panic("reached") };',
    test_names="Test|Example|Fuzz",
    tampering=rb'"testing"',
    build_files="go.mod go.sum go.work",
    workspaces={"go.work": "use", "go.mod": "module"},
    manifests=("go.mod",),
    runners="go test",
    not_downloaded="GOPROXY=off|GOTOOLCHAIN=local",
    usual_command=_usual_command,
    add_toolchain=_add_toolchain,
    read_output=read_go,
)
