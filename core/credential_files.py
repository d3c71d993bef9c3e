"""What the kind of a file says about the credentials in it.

A credential file, such as `.env`, is secret as a whole. In a settings file, a password's value is the
password even if it is a plain word, which in code would be a variable.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .filters import MASK, is_generated, is_placeholder, looks_secret, mask_credentials, named_credentials

_BY_CONVENTION = re.compile(
    r"""(?:^|/)(?:
        \.env(?:rc|[._-][^/]*)? | [^/]*\.env(?:\.local)? | \.dev\.vars(?:\.[^/]*)? | \.flaskenv
      | [._]netrc | \.pgpass | \.my\.cnf | \.htpasswd | \.npmrc | \.pypirc | \.git-credentials
      | \.s3cfg | \.boto | \.authinfo | \.pg_service\.conf | \.dockercfg | \.terraformrc | env\.local
      | (?:client_secret|service[_-]?account)[^/]*\.json | \.?secrets/[^/.]+(?:\.(?:txt|json|ya?ml))?
      | \.vault[_-](?:pass|token)[^/]* | \.docker/config\.json | \.kube/config | kubeconfig
      | \.?(?:secrets?|credentials)(?:(?:\.\w+)?\.(?:json|ya?ml|toml|ini|properties|txt))?
      | id_(?:rsa|dsa|ecdsa|ed25519)
      | [^/]*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|secret|tfstate|tfvars(?:\.json)?)
    )$""",
    re.IGNORECASE | re.VERBOSE,
)
_TEMPLATE = re.compile(r"(?:^|[._-])(?:example|sample|template)(?:\.env)?$|\.d\.ts$")
_ANY_SETTING = re.compile(  # the value is only looked at, since it may hold the next setting
    r"""(?P<name>[\w.-]{1,80}+)["']?[ \t]*[=:][ \t]*
    (?= "(?P<double>[^"\n]{1,300})" | '(?P<single>[^'\n]{1,300})' | (?P<bare>[^\s{\["'].{0,300}) )""",
    re.VERBOSE,
)
_UNNAMED_PASSWORD = re.compile(  # in a .netrc, in a .pgpass, or alone on its line
    r"\bpassword[ \t]+([^\s=:]\S*)|^(?:[^:\s]*:){4}(.+)$|^[ \t]*([^\s=:#\[-][^\s=:]{7,}=*)$", re.MULTILINE
)
_SECRET_NAME = re.compile(r"(?:pass(?:word|wd|phrase)?|pwd?|secret|key|token|salt|pin)[_\d]*$", re.IGNORECASE)
_ORDINARY = re.compile(  # numbers, paths, addresses and switches
    r"[\d.:]*|(?:\w+:|[.~]*)/.*|true|false|none|null|localhost|development|production", re.IGNORECASE
)
_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[^-]*")

_SETTINGS_FILE = re.compile(
    r"""\.(?:ya?ml|toml|json[5c]?|ini|cfg|cnf|conf|config|properties|xml)
    (?:\.(?:dist|example|sample|local|bak|orig|in|j2|tmpl|template))?$""",
    re.IGNORECASE | re.VERBOSE,
)
_FENCED_FILE = re.compile(r"``` ?(?P<suffix>\w++).{0,200}\n(?P<body>(?:(?![ \t]*+```).*\n?)*+)")
_FILE_IN_DIFF = re.compile(
    r"^--- (?P<old>[^\t\n]++).*+\n\+\+\+ (?P<new>[^\t\n]++).*+\n(?P<body>(?:(?!--- )[-+ @\\].*\n?)*+)", re.M
)
_INI_SECTIONS = re.compile(  # up to the end of the string or the block that holds them
    r"""^\[[A-Za-z][\w .:"/-]{0,80}\]\r?\n(?:(?!`|.*(?:"{3}|'{3})).+\n?|\n)*+""", re.MULTILINE
)
_SECRET_SETTING = re.compile(  # from the end of its name to the start of its value
    r"""(?=[aprst]) (?: pass(?:word|wd|phrase) | (?<![a-z])(?:pass|pw) | (?-i:Pass) | requirepass | pwd
                     | secret | (?P<key>(?:api|access|secret|private|auth|account)[_-]?key|token) ) [_\d]*+
    (?: (?:["']?,?\s{1,40}"?value)? ["']? [ \t]*+ (?::-(?=\w)|[=:]) [ \t]*+
        (?: [|>][-+]?\r?\n[ \t]++ | &\w+\ )?                # YAML's block, or its anchor
      | >(?=[^<\n]{1,300}</)                                # an element of XML
      | (?P<no_sign>[ \t]++)(?=\S{1,300}+[ \t\r]*+$) )""",
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
_OPENS_ITS_LINE = re.compile(r"[ \t+-]*+[\w.-]*+[ \t=:]*+(?:&\w+ )?")
_QUOTED = r"""(?P<quote>["'])(?:(?P=quote){2})?(?P<quoted>(?:\\.|''|(?!(?P=quote)).){1,300}+)"""
_REST_OF_LINE = re.compile(rf"""{_QUOTED}|(?P<bare>[^\s"'#{{](?:\S|[ \t]++(?=[^\s#;])){{0,300}}+)""")
_ONE_VALUE = re.compile(rf"""{_QUOTED}|(?P<bare>(?<=>)[^\s<][^<\n]{{0,300}}|[^\s,;{{}}\]"'<&]{{1,300}})""")
_NO_SECRET = re.compile(  # a switch, a version, YAML's alias, or a label that a person reads
    r"yes|off|[\^~<>= ]*\d+\.[\d.*]+|\*\w+|(?=.* ).*\b(?:password|secret|token)\b.*", re.IGNORECASE
)


class Credential(NamedTuple):
    value: str
    is_distinctive: bool  # it cannot be mistaken for a word of the code, and so is masked in files too


def is_credential_file(path: str) -> bool:
    """Whether files of that name hold credentials by convention. A template such as .env.example does not."""
    return bool(_BY_CONVENTION.search(path)) and not _TEMPLATE.search(path.rpartition("/")[2])


def mask_file(text: str, path: str = "") -> str:
    """Mask the credentials in a file's text, or in a message, which has no path."""
    if is_credential_file(path):
        return re.sub(rf"(?m)^(?!{MASK}_\d+$).*\w.*$", MASK, text)
    parts, position = [], 0
    for start, end in _secret_settings(text, path):
        parts += [text[position:start], MASK]
        position = end
    return mask_credentials("".join(parts) + text[position:])


def credentials_in(text: str, path: str, *, is_secret_file: bool) -> set[Credential]:
    """Return the values to mask wherever else they turn up. Of a secret file, that is nearly every value."""
    named = named_credentials(text) | {text[start:end] for start, end in _secret_settings(text, path)}
    others = set()
    if is_secret_file:
        text = _CERTIFICATE.sub("", text)
        named |= {"".join(groups) for groups in _UNNAMED_PASSWORD.findall(text)}
        named |= set(filter(is_generated, re.findall(r"[\w+/-]{12,}", text.replace("\\n", "\n"))))
        for setting in _ANY_SETTING.finditer(text):
            value = setting["double"] or setting["single"] or setting["bare"].partition(" #")[0].strip()
            if _SECRET_NAME.search(setting["name"]) and (len(value) >= 6 or not _ORDINARY.fullmatch(value)):
                named.add(value)
            elif len(value) >= 8 and not _ORDINARY.fullmatch(value):
                others.add(value)
    values = (value for value in named | others if len(value) >= 4 and MASK not in value)
    return {Credential(value, value in named and looks_secret(value, 8)) for value in values}


def _settings_in(text: str, path: str) -> Iterator[tuple[int, int]]:
    """Yield the span of a settings file, or of each that the text quotes or changes."""
    if _SETTINGS_FILE.search(path):
        yield 0, len(text)
        return
    for block in _FENCED_FILE.finditer(text):
        if _SETTINGS_FILE.match(f".{block['suffix']}"):
            yield block.span("body")
    for diff in _FILE_IN_DIFF.finditer(text):
        if _SETTINGS_FILE.search(diff["old"]) or _SETTINGS_FILE.search(diff["new"]):
            yield diff.span("body")
    yield from (sections.span() for sections in _INI_SECTIONS.finditer(text))


def _secret_settings(text: str, path: str) -> Iterator[tuple[int, int]]:
    """Yield the span of each secret value among the text's settings, in order."""
    position = 0
    for start, end in sorted(_settings_in(text, path)):
        for setting in _SECRET_SETTING.finditer(text, start, end):
            if setting.start() >= position and (span := _secret_value(text, setting)):
                yield span
                position = span[1]


def _secret_value(text: str, setting: re.Match[str]) -> tuple[int, int] | None:
    start = setting.end()
    opens_its_line = _OPENS_ITS_LINE.fullmatch(text[max(0, start - 200) : start].rpartition("\n")[2])
    found = (_REST_OF_LINE if opens_its_line else _ONE_VALUE).match(text, start)
    if not found or (setting["no_sign"] and not opens_its_line):
        return None
    group = "bare" if found["bare"] else "quoted"
    value, shortest = found[group], 8 if setting["key"] else 3
    is_secret = len(value) >= shortest and not (is_placeholder(value) or _NO_SECRET.fullmatch(value))
    return found.span(group) if is_secret else None
