"""Which files hold credentials, and so reach no model."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from .gitignore import Rule, ignores, rules_in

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
_FILTER = re.compile(rb"^[ \t]*([^\s#]\S*)[ \t](?:.*[ \t])?[-!]?filter\b=?(\S*)", re.MULTILINE)
_ENCRYPTS = re.compile(rb"crypt|sops|vault|strongbox|secret|gpg|^age")


def is_credential_file(path: str) -> bool:
    """Whether files of that name hold credentials by convention. A template such as .env.example does not."""
    return bool(_BY_CONVENTION.search(path)) and not _TEMPLATE.search(path.rpartition("/")[2])


def encrypted_in_git(root: Path, paths: Iterable[str]) -> list[str]:
    """Return the paths that .gitattributes gives an encrypting filter. An upload has no git to ask."""

    @cache
    def rules(folder: Path) -> list[Rule]:
        is_top = folder == folder.parent or (folder / ".git").exists()
        found = [] if is_top else rules(folder.parent)
        for file in filter(Path.is_file, (folder / ".gitattributes", folder / ".git/info/attributes")):
            for pattern, name in _FILTER.findall(file.read_bytes()):
                if (encrypts := _ENCRYPTS.search(name)) or found:  # another filter takes a file out again
                    found = found + rules_in(pattern if encrypts else b"!" + pattern, len(folder.parts) - 1)
        return found

    inside = cache(lambda folder: rules(root / folder))
    return [path for path in paths if ignores(inside(path.rpartition("/")[0]), f"{root}/{path}"[1:], False)]
