"""Masks credentials in text, and leaves the code around them working.

A credential is known by its shape, or by the name that it is given together with a value that looks
like a secret. No pattern can rescan more than a bounded stretch, so the time is linear.
"""

import re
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

_PASSWORD = r"pass(?:word|wd|phrase)|[_-]pass|[_-]pwd|secret|密码|口令"
_KEY = r"(?:api|access|secret|private|auth|account)[_ -]?key|token|密钥|令牌"
_NAME = rf"(?P<name>(?P<key>{_KEY})|{_PASSWORD})"
_ENV_LINE = re.compile(
    rf"""^[ \t]*(?:export |ENV |- )?(?=[A-Z0-9_]+=)[A-Z0-9_]*(?i:{_NAME})"""
    r"""=(?P<value>[^\s"'`\\]+)(?=\s*$|\s+#)"""
)
_NAMED = re.compile(
    rf"""{_NAME}(?:\\?["']\]?)?(?::\ ?str)?
    (?P<link> [ \t]{{0,20}}(?::=|=>|[=:：是为][:：]?)[ \t]{{0,20}}
            | \ is:?\  | (?<=-password)\  | (?<=-token)\  | (?<=-key)\  )
    (?: [bru]?(?P<quote>\\?["'`])(?P<quoted>[^\s,)+.%\]}};"'`\\](?:(?!(?P=quote))[^\\]){{0,300}})(?P=quote)
      | (?P<value>[\w!@$%^*+/~-](?:[\w!@#$%^*+/~.?-]{{0,300}}[\w!@#$%^*+/~-])?(?:=+(?![\w=]))?) )""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)

_CHECK = re.compile(r"\bassert|>>>")
_PLACEHOLDER = re.compile(
    r"^(?:\$\{|\$\(|\$[A-Z_]+$|%[s(]|<|\[|~?/[a-z]+/|\.\.?/|\w+://)"
    r"|\{\w*\}|\{\{|^[x*.]+$|^your[\W_]|^(?:none|null|true|false)$"
    r"|^(?:my|new|old|user)?_?(?:pass(?:word|wd)?|pwd?|secret|token)\d?$",
    re.IGNORECASE,
)
_TERM = re.compile(r"(?i:base|sha|utf|md|aes|u?int|float|argon)-?\d+[A-Za-z-]*|[A-Za-z\d]+(?:-[a-z]+)+")
_EXPRESSION = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+|_*[a-z]+\d*(?:_[a-z]*\d*)+|[A-Z]+(?:_[A-Z\d]+)+")
_BRACKETED = re.compile(r"^[(\[{]|^[\w.]+[(\[](?:$|.*[,)\]]$)|^[\w.]+[,)]+$")
_CODE_GOES_ON = re.compile(r"[(\[{,)\]}:]| ?[-+*/%|&]?=")


def mask_keys(text: str) -> str:
    """Only what is known by its shape. A model's passwords are made up, and its code may need them."""
    return _KNOWN_SHAPE.sub(MASK, _PRIVATE_KEY.sub(rf"\1{MASK}", text))


def mask_credentials(text: str) -> str:
    """Masking twice gives the same as masking once."""
    for _ in range(_PASSES):
        before, text = text, mask_keys(text)
        text = "\n".join(map(_mask_line, text.split("\n")))
        if text == before:
            break
    return text


def _mask_line(line: str) -> str:
    # A check's short password is test data, and changing it would change the verdict.
    shortest = 20 if _CHECK.search(line) else 1

    def mask(match: re.Match[str]) -> str:
        group = "value" if match["value"] else "quoted"
        value = match[group]
        if len(value) < shortest or _PLACEHOLDER.search(value) or not _JUDGES[match.re](match):
            return match[0]
        return (
            match.string[match.start() : match.start(group)]
            + MASK
            + match.string[match.end(group) : match.end()]
        )

    for pattern in _JUDGES:
        line = pattern.sub(mask, line)
    return line


def _is_env_secret(match: re.Match[str]) -> bool:
    value = match["value"]
    is_code = _BRACKETED.search(value) or (match["key"] and _EXPRESSION.fullmatch(value))
    return not is_code and len(value) >= (8 if match["key"] else 4)


def _is_named_secret(match: re.Match[str]) -> bool:
    shortest = 12 if match["name"].lower() == "token" else 6  # lexers and tokenizers have tokens too
    if value := match["quoted"]:
        is_setting = match["name"].isupper() and not match["key"] and "=" in match["link"]
        return _looks_secret(value, shortest) or (is_setting and len(value) >= 4)
    value, link = match["value"], match["link"]
    after = match.string[match.end() : match.end() + 3]
    if after.startswith(("(", "[", '"', "'")) and value.isidentifier() and not _looks_random(value):
        return False
    # Without quotes it may be a variable, so where Python could stand only a random value counts.
    could_be_code = link.strip() in ("=", ":", ":=") and (
        link.startswith(" ") or _CODE_GOES_ON.match(after) or _EXPRESSION.fullmatch(value)
    )
    if could_be_code or re.search(r"[*+/%]", value):
        return _looks_random(value) and not after.startswith(("(", "["))
    return _looks_secret(value, shortest)


def _looks_secret(value: str, shortest: int) -> bool:
    """Letters with digits or signs among them, as words and names seldom have."""
    if len(value) < shortest or not re.fullmatch(r"[!-~]+", value) or _TERM.fullmatch(value):
        return False
    return bool(re.search(r"[A-Za-z]", value) and re.search(r"[\d!@#$%&]", value)) or _looks_random(value)


def _looks_random(value: str) -> bool:
    """Long, and changing often between digits, small letters and capitals."""
    kinds = [(letter.isdigit(), letter.isupper()) for letter in value if letter.isalnum()]
    return len(kinds) >= 16 and sum(one != other for one, other in pairwise(kinds)) >= len(kinds) * 0.35


_JUDGES = {
    _IN_URL: lambda match: True,
    _AUTHORIZATION: lambda match: _looks_secret(match["value"], 8) or len(match["value"]) >= 20,
    _ENV_LINE: _is_env_secret,
    _NAMED: _is_named_secret,
}
