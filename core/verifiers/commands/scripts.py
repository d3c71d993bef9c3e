"""What a test command runs, as far as its words and the project's scripts tell."""

import itertools
import posixpath
import re
import shlex
from contextlib import suppress

from ...workspace.languages import LANGUAGES
from ...workspace.languages.javascript import npm_scripts
from ...workspace.languages.tree import Tree, text_of

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_INTERPRETER = re.compile(r"(ba|da|z)?sh|source|\.|python[\d.]*|node|tsx|ts-node|ruby|perl|php|lua|bats")
_COMPILER = re.compile(r"g?cc|[cg]\+\+|clang(\+\+)?|\$[({]\w+[)}]")
_WRAPPER = re.compile(r"\w+=.*|-.*|[\d.]+s?|env|exec|time|timeout|npx|c8|nyc|coverage|run|then|do|if")
_TAKES_CONFIGURATION = re.compile(r"-[cfpr]|--(config|config-file|file|require|import|loader|rcfile)")
_RUNNER = re.compile(rf"\b({'|'.join(language.runners for language in LANGUAGES)})(\s|$)")
_CONFIGURATION = re.compile(r"package\.json|(jest|vitest|vite)\.config\.\w+|(tests?/)?conftest\.py")
_SETUP = re.compile(r"""(?:setupFiles\w*|globalSetup|pytest_plugins)['"]?\s*[:=]\s*([\[(][^\])]*|.*)""")


def full_script(tree: Tree, command: str) -> str:
    """Return the command, then the npm scripts, make targets and shell scripts that it reaches."""
    parts = npm_scripts(tree)
    parts |= {path: text_of(tree, path) for path in tree.paths if path.endswith(".sh")}
    targets = _make_targets(tree)
    found = [command]
    for part in found:
        for words in commands_in(part):
            names = {posixpath.normpath(word) for word in words}
            if names & {"npm", "yarn", "pnpm"}:
                names |= {when + name for name in names for when in ("pre", "post")}
            else:
                names = {name for name in names if name.endswith(".sh")}
            reached = [parts[name] for name in sorted(names) if name in parts]
            if {"make", "$(MAKE)"} & set(words):
                reached += [targets[word] for word in words if word in targets]
            found += [text for text in dict.fromkeys(reached) if text not in found]
    return "\n".join(found)


def setup_files(tree: Tree) -> set[str]:
    """Return the files that the runner's configuration loads before the tests."""
    files = set()
    for path in filter(_CONFIGURATION.fullmatch, tree.paths):
        for names in _SETUP.findall(text_of(tree, path)):
            for name in re.findall(r"""['"](?:<rootDir>/|\./)?([^'"]+)['"]""", names):
                module = name.replace(".", "/") if path.endswith(".py") else name
                files.add(name)
                files |= {start + module + end for start in ("", "src/") for end in (".py", ".js", ".ts")}
    return {file for file in files if file in tree.paths}


def _make_targets(tree: Tree) -> dict[str, str]:
    """Return each target of the Makefile as a script, which starts by making its prerequisites."""
    makefile = "".join(text_of(tree, name) for name in MAKEFILES).replace("\r\n", "\n").replace("\\\n", " ")
    rules = re.findall(r"^([\w./-]+) *:(?!=)(.*)\n((?:\t.*\n?)*)", makefile, re.MULTILINE)
    return {name: f"make {needs}\n" + re.sub(r"(?m)^\t[@-]*", "", recipe) for name, needs, recipe in rules}


def has_target(tree: Tree, name: str) -> bool:
    return name in _make_targets(tree)


def commands_in(script: str) -> list[list[str]]:
    """Return the words of each simple command."""
    commands: list[list[str]] = []
    for line in script.splitlines():
        commands.append([])
        lexer = shlex.shlex(line, posix=True, punctuation_chars=";&|")
        lexer.whitespace_split = True
        with suppress(ValueError):  # an unclosed quote
            for word in lexer:
                if word.strip(";&|"):
                    commands[-1].append(word.strip("()") if word.count("(") != word.count(")") else word)
                else:
                    commands.append([])
    return [words for words in commands if words]


def programs_in(script: str) -> set[str]:
    """Return the programs and configuration files that the script names, but not their inputs."""
    programs = set()
    for words in commands_in(script):
        options = [] if _COMPILER.fullmatch(words[0]) else [part for w in words for part in w.split("=", 1)]
        for option, value in itertools.pairwise(options):
            if _TAKES_CONFIGURATION.fullmatch(option):
                programs |= {value, f"{value.replace('.', '/')}.py"} if option == "-p" else {value}
        for before, word in zip(["", *words], words, strict=False):
            if _WRAPPER.fullmatch(word):
                continue
            if before == "-m":
                programs |= {f"{word.replace('.', '/')}{end}" for end in (".py", "/__main__.py")}
                break
            programs.add(word)
            if not _INTERPRETER.fullmatch(posixpath.basename(word)):
                break
    return {posixpath.normpath(program) for program in programs if program}


def names_a_runner(script: str) -> bool:
    """Whether the script starts a test runner that reports each test."""
    return any(_RUNNER.search(" ".join(words)) for words in commands_in(script))


def stops_at_a_failure(script: str) -> bool:
    """Whether the script's own words make it stop at the first failure."""
    return bool(re.search(r"&&|\s(-x|-f|--exitfirst|--maxfail|--bail|--?failfast)\b", script))
