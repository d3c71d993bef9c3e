"""Text that nobody vouches for, made into HTML that only shows it."""

import json
import re
from functools import cache, lru_cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markdown_it.utils import EnvType
from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name

from ...core.text import CODE_SPAN
from ..languages.language import _

HIGHLIGHTED = {"python", "py", "python3", "pycon", "diff", "json", "bash", "sh", "sql", "toml", "yaml", "js"}
NOT_EMPHASIS = re.compile(r"_+|(?<=[\w)\]])\*\*(?=[\w(])|\*{3,}|\*(?!\*)", re.ASCII)

_FORMATTER = HtmlFormatter(nowrap=True)
_BLOCK = Markup(
    '<div class="code"><button type="button" class="copy" data-do="copy">{}</button>'
    '<pre tabindex="0"><code>{}</code></pre></div>'
)


def code_block(code: str, language: str = "python", *, streaming: bool = False) -> Markup:
    code = code.rstrip("\n")
    if language not in HIGHLIGHTED:
        return _BLOCK.format(_("Copy"), code)
    # Highlighting takes CPU from a local model, so a stream's finished lines come from the cache.
    cut = code.rfind("\n") + 1 if streaming else 0
    html = "".join(_highlighted(part, language) for part in (code[:cut], code[cut:]) if part)
    return _BLOCK.format(_("Copy"), Markup(html.removesuffix("\n")))


def prose(markdown: str, *, streaming: bool = False) -> Markup:
    """A model's Markdown: lists, tables, bold and code, but no HTML, image or link."""
    return Markup(_parser().render(markdown, {"streaming": streaming}))


def spans(sentence: str) -> Markup:
    """Greenroom's own sentence, with what stands in backticks as code."""
    return Markup(CODE_SPAN.sub(r"<code>\1</code>", str(escape(sentence))))


def spelled(value: object) -> str:
    """A tool's argument, with the characters escaped that could hide or reorder a part of it."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return "".join(each if each.isprintable() or each in "\n\t" else ascii(each)[1:-1] for each in text)


@lru_cache(maxsize=256)
def _highlighted(code: str, language: str) -> str:
    return highlight(code, _lexer(language), _FORMATTER)


@cache
def _lexer(language: str) -> Lexer:
    return get_lexer_by_name(language, stripnl=False)


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("js-default", {"html": False, "breaks": True})
    # Each of these also eats characters of unfenced code, such as `calls[0](x)` or `\.`.
    parser.disable(["link", "image", "autolink", "reference", "escape", "entity", "strikethrough"])
    parser.inline.ruler.before("emphasis", "operators", _keep_operators)

    def block(_renderer: object, tokens: list[Token], index: int, _options: object, env: EnvType) -> str:
        token = tokens[index]
        language = token.info.strip().lower() or "python"
        return str(code_block(token.content, language, streaming=env["streaming"]))

    parser.add_render_rule("fence", block)
    parser.add_render_rule("code_block", block)
    return parser


def _keep_operators(state: StateInline, silent: bool) -> bool:
    """Only **this** is emphasis. In talk about Python, `__init__` and `2*3*4` mean themselves."""
    found = NOT_EMPHASIS.match(state.src, state.pos, state.posMax)
    if found is None:
        return False
    if not silent:
        state.pending += found[0]
    state.pos = found.end()
    return True
