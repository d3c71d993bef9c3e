"""Masks credentials in text, and leaves the code around them working.

A credential is known by its shape, or by the name that it is given together with a value that looks
like a secret. No pattern can rescan more than a bounded stretch, so the time is linear.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

MASK = "REDACTED"  # a name, so it is valid Python both inside a string and outside

_PASSES = 5  # where credentials run into one another, masking one can uncover the next
_GAP = r"""(?:\s|\\[rn]|["'][\s,+]*b?["'])"""  # between a key's lines, also when each is a string
_BASE64 = r"[A-Za-z0-9+/=]"
_PRIVATE_KEY = re.compile(
    rf"(-----BEGIN [A-Z ]{{0,20}}PRIVATE KEY(?: BLOCK)?-----{_GAP}*"
    rf"(?:(?:Proc-Type|DEK-Info|Version|Comment): [\w ,.-]{{1,80}}(?:[\r\n]|\\[rn]){_GAP}*){{0,3}})"
    rf"{_BASE64}{{16,}}(?:{_GAP}+{_BASE64}{{16,}})*(?:(?:{_GAP}+{_BASE64}+){{1,2}}(?={_GAP}*-----END))?"
)
_KNOWN_SHAPE = re.compile(
    r"""(?:(?<![\w-])|(?<=\\[nrt]))(?:
        sk-(?=[\w-]{0,60}(?:\d|[A-Za-z]{16}))[\w-]{16,}  # OpenAI, Anthropic and many others
      | as_sk_[\w-]{8,}                                  # AnySearch
      | (?:hf|gsk|npm|gh[pousr])_[A-Za-z0-9]{20,}        # Hugging Face, Groq, npm, GitHub
      | github_pat_\w{30,} | glpat-[\w-]{20,} | pypi-AgE[\w-]{30,}
      | [sr]k_(?:live|test)_[A-Za-z0-9]{16,}             # Stripe
      | (?:AKIA|ASIA)[A-Z0-9]{16}\b                      # AWS
      | xox[a-z]-[\w-]{10,}                              # Slack
      | (?<=hooks\.slack\.com/services/)[\w/]{40,}
      | (?<=://)[0-9a-f]{32}(?=@)                        # Sentry
      | \d{8,10}:AA[\w-]{32,}                            # Telegram
      | AIza[\w-]{30,}                                   # Google
      | eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]*               # a JSON Web Token
    )""",
    re.ASCII | re.VERBOSE,
)
_AUTHORIZATION = re.compile(
    r"""(?:\bBearer|Authorization["']?: ?["']?(?:Basic|Token))[ ]{1,4}"""
    r"(?P<value>\w[\w~+/=-]*(?:\.[\w~+/=-]+)*)",
    re.ASCII | re.IGNORECASE,
)
_IN_URL = re.compile(r"""://[^\s/:@"'\\]*:(?P<value>[^\s/?,"'\\]+)@""")

_IN_COMMAND = re.compile(
    r"""(?:\bcurl\b.{0,200}? (?:-u ?|--user )["']?[^\s:"']{1,80}:|\b(?:mysql|mariadb)\b.{0,200}? -p["']?)"""
    r"""(?P<value>[^\s"'`\\]{4,})"""
)

_PASSWORD = r"pass(?:word|wd|phrase)|[_-]pass|[_-]pwd?|secret|密码|口令"
_KEY = r"(?:api|access|secret|private|auth|account)[_ -]?key|token|密钥|令牌"
_NAME = rf"(?P<name>(?P<key>{_KEY})|{_PASSWORD})"
_ENV_LINE = re.compile(
    rf"""^[ \t]*(?:export |ENV |- )?(?=[A-Z0-9_]+=)[A-Z0-9_]*(?i:{_NAME})"""
    r"""=(?P<value>[^\s"'`\\]+)(?=\s*$|\s+#)"""
)
_TYPE = r"(?:\??:\ ?[\w&][\w.|'\[\]\ ]{0,30}?(?=\ =\ )|:\ ?str|\ string|\[\d*\])?"
_QUOTED = (
    r"""[bru]?(?P<quote>\\?["'`])(?P<quoted>[^\s,)+.%\]};"'`\\](?:(?!(?P=quote))[^\\]){0,300})(?P=quote)"""
)
_NAMED = re.compile(
    rf"""{_NAME}(?:\\?["']\]?)?{_TYPE}
    (?P<link> [ \t]{{0,20}}(?::=|=>|[=:：是为][:：]?)[ \t]{{0,20}}
            | \ is:?\  | (?<=-password)\  | (?<=-token)\  | (?<=-key)\  )
    (?: {_QUOTED}
      | (?P<value>[\w!@$%^*+/~-](?:[\w!@#$%^*+/~.?-]{{0,300}}[\w!@#$%^*+/~-])?(?:=+(?![\w=]))?) )""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
_ENV_DEFAULT = re.compile(  # getenv("DB_PASSWORD", "…"), env.DB_PASSWORD || "…", ${DB_PASSWORD:-…}
    rf"""(?:["']|env\.|\$\{{)[A-Z0-9_]{{0,40}}(?=[A-Z])(?i:{_NAME})
    (?: (?:["'],\s{{0,40}}(?:default\ ?=\ ?)? | (?:["'][)\]])?(?:\ (?:or|\|\||\?\?)\ |\.unwrap_or\()){_QUOTED}
      | :-(?P<value>[^\s}}]{{1,300}})(?=\}}) )""",
    re.VERBOSE,
)
_NETRC = re.compile(r"\bmachine \S{1,80}\s{1,20}login \S{1,80}\s{1,20}password (?P<value>[^\s\"'\\]+)")
# A machine-made value needs no particular syntax: only signs and a few words stand between it and a hint.
_HINT_WORDS = ("pass", "pw", "secret", "key", "token", "salt", "auth", "credential")
_SIGNS = r"""(?:[\s"':,(\[\]>]|=(?!=)|\)\.){1,40}+"""
_UP_TO_VALUE = rf"(?:word|wd|phrase|d)?(?:[_\d]\w{{0,20}}+)?{_SIGNS}(?:[a-z_]{{1,11}}+{_SIGNS}){{0,4}}"
_RANDOM_VALUE = re.compile(
    rf"""(?:{"|".join(_HINT_WORDS)}){_UP_TO_VALUE}(?!0x)
    (?: (?<=["'])(?P<quoted>[^\s"'\\{{/.]{{12,300}})(?=["'])
      | (?P<value>[A-Za-z0-9][\w+/-]{{11,300}}={{0,2}})(?![\w+/(.-]) )""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
_PREFIXED_KEY = re.compile(  # as most services make theirs: a short tag, then random letters of both cases
    r"\b[A-Za-z]{2,10}(?:_[a-z\d]{1,8})?[_.](?=[a-z\d]*[A-Z])([A-Za-z\d]{22,300})(?:\.?[\w-]{16,300})?"
)
# Every pattern for a named credential needs one of these in the lowered line. Few lines have one, and
# each begins with plain text, which is quick to search for.
_BEFORE_VALUE = (
    r"""\w{0,20}+(?:[\\"'\])]{0,3}[ \t]{0,20}(?:[=:,：是为?|\[]|is\b|or |string|\.unwrap)"""
    r"|(?<=[dny]) \S{0,300}?(?:[\d!@#$%&]|\S{16}))"
)
_HINTS = (
    *(
        re.compile(rf"{word}(?:{_BEFORE_VALUE}|{_UP_TO_VALUE}[^\s\d]{{0,40}}+\d)", re.ASCII)
        for word in _HINT_WORDS
    ),
    *map(re.compile, (r"://[^\s/@]{0,300}:", "bearer ", "machine ", "authorization", "密", "令")),
    *map(re.compile, ("curl ", "mysql ", "mariadb ")),
)
_MAY_HOLD_VALUE = re.compile(r"""[\d"'`!@$%&]|[A-Z]=|#\w|[\w+/~.*^?-]{16}""")

_CHECK = re.compile(r"\bassert|>>>")
_PLACEHOLDER = re.compile(
    r"^(?:\$\{|\$\(|\$[A-Z_]+$|%[s(]|<|\[|~?/[a-z]+/|\.\.?/|\w+://)"
    r"|\{\w*\}|\{\{|^[x*.]+$|^your[\W_]|^(?:none|null|true|false)$"
    rf"|^(?:my|new|old|user)?_?(?:pass(?:word|wd)?|pwd?|secret|token)(?:\d|str)?$|^{MASK}(?:_\d+)?$",
    re.IGNORECASE,
)
_TERM = re.compile(r"(?i:base|sha|utf|md|aes|u?int|float|argon)-?\d+[A-Za-z-]*|[A-Za-z\d]+(?:-[a-z]+)+")
_EXPRESSION = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+|_*[a-z]+\d*(?:_[a-z]*\d*)+|[A-Z]+(?:_[A-Z\d]+)+")
_TYPE_NAME = re.compile(r"[A-Za-z_]\w*?(?:Key|Token)\w*")  # such as Ed25519PrivateKey
_BRACKETED = re.compile(r"^[(\[{]|^[\w.]+[(\[](?:$|.*[,)\]]$)|^[\w.]+[,)]+$")
_CODE_GOES_ON = re.compile(r"[(\[{,)\]}:]| ?[-+*/%|&]?=")


def mask_keys(text: str) -> str:
    """Mask only the keys of a known shape. A model's passwords are made up, and its code may need them."""
    return _KNOWN_SHAPE.sub(MASK, _PRIVATE_KEY.sub(rf"\1{MASK}", text))


def mask_credentials(text: str) -> str:
    """Mask keys and named credentials. Masking twice gives the same as masking once."""
    for _ in range(_PASSES):
        before, text = text, _mask_named(mask_keys(text), lambda value: None)
        text = _PREFIXED_KEY.sub(lambda key: MASK if is_generated(key[1]) else key[0], text)
        if text == before:
            break
    return text


def named_credentials(text: str) -> set[str]:
    """Return the values that only their name or place gives away. No pattern knows them elsewhere."""
    found: set[str] = set()
    _mask_named(text, found.add)
    return found


def _mask_named(text: str, on_found: Callable[[str], None]) -> str:
    lines = text.split("\n")
    for row in sorted(set(_hinted_rows(text))):
        if _MAY_HOLD_VALUE.search(lines[row]):
            lines[row] = _mask_values(lines[row], _JUDGES, on_found)
        wrapped = "\n".join(lines[row : row + 3])  # a formatter may put the value under its name
        lines[row : row + 3] = _mask_values(wrapped, _MAY_WRAP, on_found).split("\n")
    return "\n".join(lines)


def _hinted_rows(text: str) -> Iterator[int]:
    lowered = text.lower()
    for hint in _HINTS:
        row = position = 0
        while found := hint.search(lowered, position):
            row += lowered.count("\n", position, found.start())
            yield row
            if (position := lowered.find("\n", found.start())) < 0:
                break


def _mask_values(text: str, patterns: Iterable[re.Pattern[str]], on_found: Callable[[str], None]) -> str:
    def mask(match: re.Match[str]) -> str:
        group = "value" if match["value"] else "quoted"
        value, (start, end) = match[group], match.span(group)
        # A check's short password is test data, and changing it would change the verdict.
        before = text[max(0, start - 1000) : start].rpartition("\n")[2]
        is_test_data = len(value) < 20 and _CHECK.search(before)
        if is_test_data or is_placeholder(value) or not _JUDGES[match.re](match):
            return match[0]
        on_found(value)
        return text[match.start() : start] + MASK + text[end : match.end()]

    for pattern in patterns:
        text = pattern.sub(mask, text)
    return text


def _is_env_secret(match: re.Match[str]) -> bool:
    value = match["value"] or match["quoted"]
    is_code = _BRACKETED.search(value) or (match["key"] and _EXPRESSION.fullmatch(value))
    return not is_code and len(value) >= (8 if match["key"] else 4)


def _is_secret_default(match: re.Match[str]) -> bool:
    """Tell a default from the next name in a list, as in `require("DB_PASSWORD", "DB_USER")`."""
    return not re.fullmatch(r"[A-Z_]+", match["quoted"] or "") and _is_env_secret(match)


def _is_named_secret(match: re.Match[str]) -> bool:
    shortest = 12 if match["name"].lower() == "token" else 6  # lexers and tokenizers have tokens too
    if value := match["quoted"]:
        is_setting = match["name"].isupper() and not match["key"] and "=" in match["link"]
        return looks_secret(value, shortest) or (is_setting and len(value) >= 4)
    value, link = match["value"], match["link"]
    after = match.string[match.end() : match.end() + 3]
    if after.startswith(("(", "[", '"', "'")) and value.isidentifier() and not _looks_random(value):
        return False
    if match["key"] and _TYPE_NAME.fullmatch(value):
        return False
    # Without quotes it may be a variable, so where Python could stand only a random value counts.
    could_be_code = link.strip() in ("=", ":", ":=") and (
        link.startswith(" ") or _CODE_GOES_ON.match(after) or _EXPRESSION.fullmatch(value)
    )
    if could_be_code or re.search(r"[*+/%]", value):
        return (_looks_random(value) or is_generated(value)) and not after.startswith(("(", "["))
    return looks_secret(value, shortest)


def _is_random_secret(match: re.Match[str]) -> bool:
    value = match["value"] or match["quoted"]
    return is_generated(value) and not _TYPE_NAME.fullmatch(value)


def is_placeholder(value: str) -> bool:
    """Whether the value only stands for a credential, as `${PASSWORD}`, a path and a mask do."""
    return bool(_PLACEHOLDER.search(value))


def looks_secret(value: str, shortest: int) -> bool:
    """Whether it mixes letters with digits or signs, as words and names seldom do."""
    if len(value) < shortest or not re.fullmatch(r"[!-~]+", value) or _TERM.fullmatch(value):
        return False
    return bool(re.search(r"[A-Za-z]", value) and re.search(r"[\d!@#$%&]", value)) or _looks_random(value)


def is_generated(value: str) -> bool:
    """Whether it looks machine-made even with no name to go by: hexadecimal, or random with digits."""
    if not (re.search(r"\d.*\d", value) and re.search(r"[A-Za-z]", value)):
        return False
    is_hex = re.fullmatch(r"[0-9a-fA-F-]{20,}", value)
    in_words = sum(map(len, re.findall(r"[A-Z]?[a-z]{3,}|[A-Z]{5,}|_", value)))
    return bool(is_hex) or (in_words < len(value) / 2 and _looks_random(value, 12))


def _looks_random(value: str, shortest: int = 16) -> bool:
    """Whether it is long, and changes often between digits, small letters and capitals."""
    kinds = [(letter.isdigit(), letter.isupper()) for letter in value if letter.isalnum()]
    return len(kinds) >= shortest and sum(one != other for one, other in pairwise(kinds)) >= len(kinds) * 0.35


_JUDGES: dict[re.Pattern[str], Callable[[re.Match[str]], object]] = {
    _IN_URL: lambda match: True,
    _IN_COMMAND: lambda match: True,
    _AUTHORIZATION: lambda match: looks_secret(match["value"], 8) or len(match["value"]) >= 20,
    _ENV_LINE: _is_env_secret,
    _ENV_DEFAULT: _is_secret_default,
    _NAMED: _is_named_secret,
    _RANDOM_VALUE: _is_random_secret,
    _NETRC: lambda match: len(match["value"]) >= 6,
}
_MAY_WRAP = _IN_COMMAND, _ENV_DEFAULT, _RANDOM_VALUE, _NETRC
