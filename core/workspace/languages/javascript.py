"""JavaScript and TypeScript: the `test` script of package.json, under npm, pnpm or Yarn."""

import json
import re
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from .base import Language
from .environment import Environment, ask, folder_named_by, settings_text
from .tree import Tree, text_of

_LOCK_FILES = {"package-lock.json": "npm", "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn"}
# Only the variable CI keeps these from watching for changes, or from writing a snapshot that is missing.
_NEEDS_CI = re.compile(r"\b(vitest|react-scripts|react-app-rewired|craco)\b")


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
        if named := re.search(
            r'"packageManager":\s*"(npm|pnpm|yarn)@', settings_text(folder / "package.json")
        ):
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
        "npm_config_update_notifier": "false",
        "npm_config_offline": "true",
        "pnpm_config_verify_deps_before_run": "false",
        "COREPACK_ENABLE_NETWORK": "0",
    }
    if _NEEDS_CI.search(environment.script):
        environment.variables["CI"] = "true"


JAVASCRIPT = Language(
    name="JavaScript",
    tags=("javascript", "js", "jsx", "mjs", "cjs", "node"),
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
    usual_command=_usual_command,
    add_toolchain=_add_toolchain,
)
TYPESCRIPT = replace(
    JAVASCRIPT,
    name="TypeScript",
    tags=("typescript", "ts"),
    suffixes=(".ts", ".mts", ".cts"),
    grammar="tree_sitter_typescript:language_typescript",
)
TSX = replace(
    TYPESCRIPT,
    tags=("tsx", *TYPESCRIPT.tags),
    suffixes=(".tsx",),
    grammar="tree_sitter_typescript:language_tsx",
)
