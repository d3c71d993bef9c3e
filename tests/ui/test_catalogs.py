"""The catalogs against the source: nothing missing, nothing stale, and the same placeholders."""

import ast
import html
import json
import re
import tomllib
from functools import cache
from pathlib import Path
from string import Formatter
from typing import get_args

import pytest
from jinja2 import Environment, nodes
from jinja2.ext import extract_from_ast

from greenroom.core.coding.events import Status
from greenroom.core.log.events import ItemState, Verdict
from greenroom.core.phrases import ENGLISH, word
from greenroom.core.teams.files import preset, preset_names
from greenroom.storage.format1_sentences import ids
from greenroom.ui.languages.language import CATALOGS, catalog, reworded, speaking, stock
from greenroom.ui.render.questions import OWN_OPTIONS
from greenroom.ui.server.shell import MARKED, script
from greenroom.ui.tabs.team_menu import GROUPS

ROOT = Path(__file__).parents[2]
TEMPLATES = sorted(ROOT.glob("ui/render/templates/*.html"))
SCRIPTS = sorted(ROOT.glob("ui/static/*.js"))
NAMES = {"Greenroom", "· Greenroom", "Markdown", "assert f(1) == 2", "assert f(0) == 0"}
SHOWN = re.compile(r'\b(?:aria-label|title|placeholder|alt|label|data-(?:confirm|detail|blank))="([^"]*)"')
FOR_OPERATORS = {
    "ui/server/serving.py",
    "ui/server/http_api.py",
    "ui/hosting/terms.py",
    "ui/hosting/users.py",
}


@pytest.fixture(params=CATALOGS)
def language(request):
    with speaking(request.param):
        yield request.param


def table(name):
    return {id.partition(".")[2]: text for id, text in catalog().items() if id.startswith(f"{name}.")}


@cache
def modules():
    paths = [
        path for folder in ("core", "storage", "ui", "greenroom") for path in (ROOT / folder).rglob("*.py")
    ]
    return {path.relative_to(ROOT).as_posix(): list(ast.walk(ast.parse(path.read_bytes()))) for path in paths}


@cache
def parsed(template):
    return Environment().parse(template.read_text(encoding="utf-8"))


def calls(module, *names):
    found = (node for node in modules()[module] if isinstance(node, ast.Call))
    return [call for call in found if getattr(call.func, "id", "") in names]


def is_written_out(node):
    match node:
        case ast.BinOp(left=first, right=second) | ast.IfExp(body=first, orelse=second):
            return is_written_out(first) or is_written_out(second)
        case ast.BoolOp(values=values):
            return any(map(is_written_out, values))
    return isinstance(node, ast.Constant | ast.JoinedStr)


def leaves(document):
    if isinstance(document, dict):
        document = [*document, *document.values()]
    return [leaf for each in document for leaf in leaves(each)] if isinstance(document, list) else [document]


def page_words():
    """What must be translated, and the singulars, which may be."""
    found = [each for path in TEMPLATES for each in extract_from_ast(parsed(path), babel_style=False)]
    needed = [strings[name == "ngettext"] for _, name, strings in found] + MARKED.findall(script())
    needed += [
        call.args[0].value
        for module in modules()
        for call in calls(module, "_")
        if is_written_out(call.args[0])
    ]
    return set(needed), {strings[0] for _, name, strings in found if name == "ngettext"}


def test_the_catalog_has_the_words_of_the_page_and_no_others(language):
    needed, singulars = page_words()
    assert table("text").keys() - (singulars - needed) == needed


@pytest.mark.parametrize("template", TEMPLATES, ids=lambda path: path.name)
def test_a_template_has_no_unmarked_words(template):
    tree = parsed(template)
    markup = "\0".join(node.data for node in tree.find_all(nodes.TemplateData))
    texts = "\0".join([*SHOWN.findall(markup), re.sub(r"<[^>]*>", "\0", markup)]).split("\0")
    worded = {text.strip() for text in texts if re.search("[A-Za-z]{2}", html.unescape(text))}
    marked = {text for _, _, strings in extract_from_ast(tree, babel_style=False) for text in strings}
    constants = {node.value for node in tree.find_all(nodes.Const) if isinstance(node.value, str)}
    worded |= {text for text in constants - marked if re.match("[A-Z][a-z]", text)}
    styles = {"left:", "%; width:"}
    identifiers = {"Coder", "Critic", "Reviewer"}
    if template.name == "team_form.html":
        identifiers = {text for text in constants if f'"{text}": _(' in template.read_text(encoding="utf-8")}
    assert worded - NAMES - styles - identifiers == set()


@pytest.mark.parametrize("file", SCRIPTS, ids=lambda path: path.name)
def test_a_script_has_no_unmarked_sentence(file):
    code = re.sub(r"(?s:/\*.*?\*/)|// .*", "", file.read_text(encoding="utf-8"))
    assert (
        re.findall(r'(?<!_\()["`>][A-Z][a-z]+ .*|(?:textContent|Label|placeholder) ?[=:] "\w.*', code) == []
    )


def test_each_stock_phrase_is_still_in_the_source(language):
    sources = [[node.value for node in tree if isinstance(node, ast.Constant)] for tree in modules().values()]
    sources += [leaves(json.loads(path.read_bytes())) for path in ROOT.glob("core/teams/*.json")]
    tables = [ROOT / "ui/server/examples.toml", *ROOT.glob("core/*/prompts.toml")]
    sources += [leaves(tomllib.loads(path.read_text(encoding="utf-8"))) for path in tables]
    known = {
        part for each in sources for text in each if isinstance(text, str) for part in text.split("\n\n")
    }
    assert table("stock").keys() - {part.strip() for part in known} - known == set()


def test_a_language_has_every_phrase_with_its_values(language):
    def values(text):
        return {name for _, name, _, _ in Formatter().parse(text) if name} - {"s"}  # a plural's

    translations = {id: text for id, text in catalog().items() if not id.startswith(("text.", "stock."))}
    assert translations.keys() == ENGLISH.keys()
    assert [id for id, text in ENGLISH.items() if values(text) != values(translations[id])] == []


def test_the_source_uses_every_phrase_and_gives_each_its_values():
    constants = {node.value for tree in modules().values() for node in tree if isinstance(node, ast.Constant)}
    constants |= set(ids().values())  # old logs still say these
    assert [id for id in ENGLISH if id not in constants and not id.startswith("word.")] == []
    for call in (call for module in modules() for call in calls(module, "phrase")):
        given = {keyword.arg for keyword in call.keywords}
        for id in (node.value for node in ast.walk(call.args[0]) if isinstance(node, ast.Constant)):
            if "." in str(id).strip("."):
                assert {name for _, name, _, _ in Formatter().parse(ENGLISH[id]) if name} <= given, id


def test_each_refusal_of_the_page_and_each_reason_to_stop_is_a_phrase():
    found = [
        call.args[0]
        for module in modules().keys() - FOR_OPERATORS
        for call in calls(module, "Stopped", "Noted", *["InputError"] * module.startswith("ui/"))
        if call.args and isinstance(call.args[0], ast.Constant | ast.JoinedStr)
    ]
    assert [text for text in map(ast.unparse, found) if text != "''"] == []


def test_each_refusal_of_an_input_or_an_edit_is_a_phrase():
    folders = ("core/workspace/", "core/verifiers/", "core/coding/")
    found = [
        f"{module}:{call.lineno}"
        for module in sorted(modules())
        if module.startswith(folders)
        for call in calls(module, "InputError", "EditError")
        if any(map(is_written_out, call.args))
    ]
    assert found == []


def test_each_state_option_and_preset_is_translated(language):
    words = [*get_args(Status), *get_args(Verdict), *get_args(ItemState), *GROUPS, *OWN_OPTIONS]
    assert [each for each in words if reworded(word(each)) == each] == []
    descriptions = [preset(name).description for name in preset_names()]
    assert [each for each in descriptions if stock(each) == each] == []


def test_a_translation_keeps_the_placeholders_and_the_tags(language):
    def fixed(text):
        return set(re.findall(r"\{[^{}]*\}|</?\w+>|&\w+;", text)) - {"{_}"}

    for english, translation in table("text").items():
        assert translation and fixed(translation) == fixed(english), english
        assert '"' not in translation, english  # it may stand in an attribute
