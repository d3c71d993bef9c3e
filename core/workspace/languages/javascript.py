"""JavaScript and TypeScript: the `test` script of package.json, under npm, pnpm or Yarn."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ...phrases import phrase
from .base import Language
from .cases import Case, Status
from .environment import HOME, TOOLS, Environment, ask, folder_named_by, settings_text
from .tree import Tree, text_of

_LOCK_FILES = {"package-lock.json": "npm", "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn"}
_MANAGER = re.compile(r'"packageManager":\s*"(npm|pnpm|yarn)@')
# Only the variable CI keeps Create React App's runner from watching for changes.
_NEEDS_CI = re.compile(r"\b(react-scripts|react-app-rewired|craco) test\b")


def npm_scripts(tree: Tree) -> dict[str, str]:
    with suppress(ValueError, KeyError, TypeError, AttributeError):
        scripts = json.loads(text_of(tree, "package.json"))["scripts"]
        return {name: str(line) for name, line in scripts.items()}
    return {}


def _usual_command(environment: Environment, _: list[str]) -> str | None:
    if "no test specified" in npm_scripts(environment.tree).get("test", "no test specified"):
        return None
    manager = _package_manager(environment)
    return f"{manager if environment.which(manager) else 'npm'} test"


def _package_manager(environment: Environment) -> str:
    for folder in environment.folders:
        if named := _MANAGER.search(settings_text(folder / "package.json")):
            return named[1]
        for file, manager in _LOCK_FILES.items():
            if (folder / file).is_file():
                return manager
    return "npm"


def _add_toolchain(environment: Environment) -> None:
    for executable in ask(environment.root, "node", "-p", "process.execPath")[-1:]:
        environment.add_program(executable)
        environment.found.append(f"Node from {executable}")
    cache = folder_named_by("XDG_CACHE_HOME", Path.home() / ".cache")
    data = folder_named_by("XDG_DATA_HOME", Path.home() / ".local/share")
    environment.add_to_home(".cache/node/corepack", folder_named_by("COREPACK_HOME", cache / "node/corepack"))
    environment.add_to_home(".cache/ms-playwright", cache / "ms-playwright")
    environment.add_to_home(".local/share/pnpm", folder_named_by("PNPM_HOME", data / "pnpm"))
    environment.add_to_home(".yarn/berry/cache")
    environment.variables |= {
        "NODE_OPTIONS": _node_options(environment.script),
        "npm_config_update_notifier": "false",
        "npm_config_globalconfig": f"{HOME}/.npmrc-global",  # the real one is closed, and pnpm would warn
        "npm_config_offline": "true",
        "pnpm_config_verify_deps_before_run": "false",
        "COREPACK_ENABLE_NETWORK": "0",
    }
    if _NEEDS_CI.search(environment.script):
        environment.variables["CI"] = "true"


def _node_options(script: str) -> str:
    """Load our recorders. Node wants a destination for each reporter, the script's too."""
    options = f'--require "{TOOLS}/preload.cjs"'
    if re.search(r"\bnode\b|\btsx\b", script):
        options += f' --test-reporter "{TOOLS}/reporter.cjs" --test-reporter-destination stdout'
        if "--test-reporter" not in script:
            options += " --test-reporter spec"
        if "--test-reporter-destination" not in script:
            options += " --test-reporter-destination stdout"
    return options


def read_jest(report: Any) -> list[Case]:
    """Read the JSON report of jest or vitest."""
    cases = []
    for file in report["testResults"]:
        tests = [_jest_case(test, file["name"]) for test in file["assertionResults"]]
        if file["status"] == "failed" and all(test.status != "failed" for test in tests):
            error = file["message"].replace("● Test suite failed to run", "").partition("\n      at ")[0]
            tests.append(Case(file["name"], "failed", file["name"], 0, error, file["message"], is_load=True))
        cases += tests
    if report.get("snapshot", {}).get("added"):  # a test with no stored snapshot passes on any value
        cases.append(Case("snapshots", "failed", error=phrase("obstacle.new_snapshots")))
    return cases


def _jest_case(test: Any, file: str) -> Case:
    status: Status = test["status"] if test["status"] in ("passed", "failed") else "skipped"
    line, details = (test.get("location") or {}).get("line", 0), "\n".join(test.get("failureMessages") or [])
    return Case(test["fullName"].strip(), status, file, line, details.partition("\n    at ")[0], details)


JAVASCRIPT = Language(
    name="JavaScript",
    suffixes=(".js", ".jsx", ".mjs", ".cjs"),
    grammar="tree_sitter_javascript:language",
    functions=(
        "function_declaration",
        "generator_function_declaration",
        "function_expression",
        "method_definition",
    ),
    classes=("class_declaration", "abstract_class_declaration", "class", "internal_module"),
    types=("interface_declaration", "enum_declaration", "type_alias_declaration"),
    imports=("import_statement",),
    wrappers=("export_statement",),
    decorators=("decorator",),
    lambdas=("arrow_function", "function_expression", "generator_function"),
    bindings={
        "variable_declarator": ("name", "value"),
        "assignment_expression": ("left", "right"),
        "pair": ("key", "value"),
        "field_definition": ("property", "value"),
        "public_field_definition": ("name", "value"),
    },
    throw="if (Date) throw new Error();",
    tampering=(
        rb"""\bassert(/strict)?['")]*(\.\w+)+\s*=(?![=>])|(^|\bglobal\w*\.)expect\s*=(?![=>])"""
        rb"|\bexpect\.extend\b|\bjest\.\w+\(|JEST_WORKER_ID|VITEST|NODE_TEST_CONTEXT|\breallyExit\b"
    ),
    test_files="*.test-d.* *.tst.*",
    runner_files=(
        "jest.config.* jest.setup.* jest-preset.* vitest.* setupTests.* .pnp.* .mocharc* .taprc .c8rc*"
        " .nycrc* node.config.json"
    ),
    build_files=(
        "package.json package-lock.json yarn.lock pnpm-*.yaml .npmrc .yarnrc* .nvmrc tsconfig*.json"
        " vite.config.* babel.config.* .babelrc* .swcrc"
    ),
    runner_folders="node_modules __mocks__",
    installed="node_modules .pnp.* .yarn",
    workspaces={"package.json": '"workspaces"', "pnpm-workspace.yaml": "packages"},
    manifests=("package.json",),
    runners=r"jest|vitest|mocha|tape|node( \S+)*? --test",
    not_downloaded="Network access disabled|ENOTCACHED|ERR_PNPM_NO_OFFLINE",
    usual_command=_usual_command,
    add_toolchain=_add_toolchain,
)
TYPESCRIPT = replace(
    JAVASCRIPT,
    name="TypeScript",
    suffixes=(".ts", ".mts", ".cts"),
    grammar="tree_sitter_typescript:language_typescript",
)
TSX = replace(TYPESCRIPT, suffixes=(".tsx",), grammar="tree_sitter_typescript:language_tsx")
