"""Rust."""

import json
import posixpath
import re
import shutil
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from .base import Language
from .cases import Case, Status, Suite
from .environment import CACHE, Environment, folder_named_by, settings_text, without_login
from .tree import text_of

# Of cargo's configuration: where crates come from, and how they are built. The rest may hold tokens.
_SHARED_SETTING = re.compile(r"(source|alias|profile)\..*|registries\..*\.index|(build|target)\..*rustflags")
_START = re.compile(r"^running (\d+) tests?$", re.MULTILINE)
_TARGET = re.compile(r"^ +(?:Running (?:unittests )?(\S+) \(.*/(\S+)-\w+\)|Doc-tests (\S+))$", re.MULTILINE)
_TEST = re.compile(r"^test (.+?) \.\.\. (\w*)", re.MULTILINE)
_SUMMARY = re.compile(r"^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored", re.MULTILINE)
_FAILURE = re.compile(r"^---- (.+?) stdout ----\n(.*?)(?=^---- |^failures:$)", re.MULTILINE | re.DOTALL)
_DOCTEST = re.compile(r"(\S+) - (.*?) ?\(line (\d+)\)")


def _usual_command(environment: Environment, _: list[str]) -> str | None:
    if "Cargo.toml" not in environment.tree.paths:
        return None
    is_workspace = "[workspace]" in text_of(environment.tree, "Cargo.toml")
    return "cargo test --workspace --no-fail-fast" if is_workspace else "cargo test --no-fail-fast"


def _add_toolchain(environment: Environment) -> None:
    rustup = folder_named_by("RUSTUP_HOME", Path.home() / ".rustup")
    cargo = folder_named_by("CARGO_HOME", Path.home() / ".cargo")
    if program := environment.which("cargo") or shutil.which("cargo", path=cargo / "bin"):
        environment.add_program(program)
        environment.found.append(f"Rust from {program}")
    for name in ("registry", "git"):
        environment.add_to_home(f".cargo/{name}", cargo / name)
    environment.home[".cargo/config.toml"] = "".join(_shared_settings(environment, cargo))
    environment.readable += [rustup / "toolchains", rustup / "settings.toml"]
    environment.variables |= {"RUSTUP_HOME": str(rustup), "RUSTUP_AUTO_INSTALL": "0"}
    environment.variables |= {"CARGO_NET_OFFLINE": "true", "CARGO_TARGET_DIR": f"{CACHE}/target"}
    environment.stops_early |= bool(re.search(r"cargo( \+\S+)? test(?!.*--no-fail-fast)", environment.script))
    if manifest := text_of(environment.tree, "Cargo.toml"):
        environment.build_folders.append("target")
        paths = re.findall(r'\bpath *= *"([./][^"]+)"', manifest)
        environment.linked_packages += [environment.root / path for path in paths]


def _shared_settings(environment: Environment, cargo: Path) -> Iterator[str]:
    """Yield the lines of a config.toml that has the user's mirrors, and none of their credentials."""
    with suppress(tomllib.TOMLDecodeError):
        text = settings_text(cargo / "config") or settings_text(cargo / "config.toml")
        for keys, value in _flattened(tomllib.loads(text)):
            if not _SHARED_SETTING.fullmatch(".".join(keys)):
                continue
            if keys[0] == "source" and keys[-1] in ("directory", "local-registry"):
                environment.readable.append(folder := cargo.parent / str(value))
                value = str(folder)
            shared = without_login(value) if isinstance(value, str) else value
            yield f"{'.'.join(map(json.dumps, keys))} = {json.dumps(shared, ensure_ascii=False)}\n"


def _flattened(table: Mapping[str, object], *outer: str) -> Iterator[tuple[tuple[str, ...], object]]:
    for key, value in table.items():
        yield from _flattened(value, *outer, key) if isinstance(value, dict) else [((*outer, key), value)]


def read_cargo(output: str) -> list[Suite]:
    """Read what `cargo test` prints. Stable Rust has no other report."""
    before, *rest = _START.split(output)
    suites = []
    for count, text in zip(rest[::2], rest[1::2], strict=True):
        file, binary, documented = (_TARGET.findall(before) or [("", "", "")])[-1]
        suites.append(suite := _suite(int(count), text))
        for case in suite.cases:
            case.group, case.file = documented or binary, file
            if doctest := _DOCTEST.match(case.name):  # its line moves with any edit above it
                case.file, case.line = posixpath.normpath(doctest[1]), int(doctest[3])
                case.position = f"{case.file} - {doctest[2]}"
        before = text
    return suites


def _suite(count: int, text: str) -> Suite:
    listed, _, rest = text.partition("\nfailures:\n")
    summaries = _SUMMARY.findall(text)
    failed = re.findall(r"(?m)^    (\S.*)$", rest.rpartition("failures:\n")[2].partition("\ntest result")[0])
    details = dict(_FAILURE.findall(rest))

    def case(name: str, status: Status, position: str = "") -> Case:
        error = re.sub(r"(?m)^note: run with .*|^thread '.*' (\(\d+\) )?", "", details.get(name, ""))
        return Case(name, status, error=error, details=details.get(name, ""), position=position)

    cases = []
    for line, word in _TEST.findall(listed):
        name = re.sub(r" - (should panic|compile|compile fail)$", "", line)
        if word == "FAILED" or name in failed:
            cases.append(case(name, "failed"))
        elif word in ("ok", "ignored") or summaries:  # what a test prints may push the word to a later line
            cases.append(case(name, "skipped" if word == "ignored" else "passed"))
    if not summaries:
        return Suite("cargo", cases)
    passes, failures, ignored = map(int, summaries[-1])
    if not cases:  # --quiet names only the failures
        unnamed: list[Status] = ["passed"] * passes + ["skipped"] * ignored  # type: ignore[assignment]
        known: list[tuple[str, Status]] = [(name, "failed") for name in failed]
        known += [(f"test {number}", status) for number, status in enumerate(unnamed, len(failed) + 1)]
        cases = [case(name, status, str(number)) for number, (name, status) in enumerate(known)]
    agrees = sum(case.status == "failed" for case in cases) == failures
    return Suite("cargo", cases, agrees and len(cases) == count == passes + failures + ignored)


RUST = Language(
    name="Rust",
    suffixes=(".rs",),
    grammar="tree_sitter_rust:language",
    functions=("function_item", "macro_definition"),
    classes=("impl_item", "trait_item", "mod_item"),
    types=("struct_item", "enum_item"),
    imports=("use_declaration", "extern_crate_declaration"),
    decorators=("attribute_item",),
    throw="if true { panic!() }",
    tampering=rb"macro_rules!\s*(assert(_eq|_ne)?|panic)\b|cfg!\s*\(\s*test\b|not\s*\(\s*test\b",
    runner_files="nextest.toml",
    build_files="Cargo.toml Cargo.lock build.rs rust-toolchain*",
    runner_folders=".cargo",
    workspaces={"Cargo.toml": "[workspace"},
    manifests=("Cargo.toml",),
    runners=r"cargo( \+\S+)? test",
    not_downloaded="offline mode|--offline",
    usual_command=_usual_command,
    add_toolchain=_add_toolchain,
    read_output=read_cargo,
)
