"""A project's credentials are masked by value, and the files that hold them reach no model."""

import base64
from functools import partial
from urllib.parse import quote

import pytest

from greenroom.core.credential_files import mask_file
from greenroom.core.log.secrets import Secrets
from greenroom.core.workspace.files import File
from greenroom.core.workspace.project.credentials import is_public, project_credentials
from tests.conftest import finish
from tests.projects.folders import repository, write
from tests.projects.shop import RIGHT
from tests.scripted import Scripted

VALUE = "Vb7qLm29xTz4"


@pytest.fixture
def learned(snapshots, root):
    def learn(files):
        write(repository(root, {".gitignore": "ignored/\n"}), files)
        secrets, snapshot = Secrets(), snapshots.take(root)
        secrets.learn(project_credentials(snapshot, with_ignored=True))
        secrets.is_public = partial(is_public, snapshot)
        return secrets

    return learn


def test_credential_files_are_carried_and_not_shown(snapshots, root):
    hidden = [".netrc", "a/.pgpass", "deploy/tax.env", ".dev.vars", ".env-prod", "tls/server.key", "id_rsa"]
    hidden += ["secrets.prod.yaml", "secrets/db.txt", "prod.tfvars.json", ".authinfo"]
    shown = [".env.example", "example.env", "env.py", "secrets.py", "secrets/a.py", "id_rsa.pub"]
    (repository(root, dict.fromkeys([*hidden, *shown, "linked.txt"], "x")) / ".env").symlink_to("linked.txt")
    snapshot = snapshots.take(root)
    assert (snapshot.credential_files, set(snapshot.texts)) == ({*hidden, "linked.txt"}, set(shown))
    assert snapshot.read(".netrc") == b"x"


def test_what_git_stores_encrypted_is_not_shown_even_from_a_subfolder(snapshots, root):
    rules = "app/vault/** filter=git-crypt diff=git-crypt\n*.md !filter\n*.csv filter=lfs\n"
    files = dict.fromkeys(["app/vault/deep/a.yml", "app/vault/README.md", "app/b.csv"], "x")
    snapshot = snapshots.take(write(repository(root, files), {".gitattributes": rules}) / "app")
    assert list(snapshot.texts) == ["b.csv", "vault/README.md"]


@pytest.mark.parametrize(
    ("path", "text", "value"),
    [
        (".env.test", "TAX_PASSWORD={}\r\n", VALUE),
        ("ignored/.env", "export DB_PASS='{}' # old\n", "swordfish"),
        ("ignored/local.py", 'DB_PASSWORD = "{}"\n', VALUE),
        ("settings.py", 'DB_PASSWORD = "{}"\n', "swordfish"),
        (".env", "DATABASE_URL=postgres://shop:{}@db/shop\n", "swordfish"),
        ("compose.yml", "db:\n  password: {}\n", "hunter"),
        ("ignored/app.json", '{{"password": "{}"}}', "hunter"),
        (".env", "OFFICE={}\n", "correct horse"),
        (".netrc", "machine a.example login shop password {}\n", "swordfish"),
        (".pgpass", "db:5432:shop:ann:{}\n", "swordfish"),
        ("secrets.json", '{{"a": {{"b": 1, "pin": "{}"}}}}', "plumcake"),
        ("master.key", "{}\n", "swordfish"),
    ],
)
def test_a_value_is_masked_where_a_test_prints_it(learned, path, text, value):
    secrets = learned({path: text.format(value)})
    assert (
        secrets.hide(f"refused for shop/{value}: 'a\\n{value}'")
        == "refused for shop/REDACTED: 'a\\nREDACTED'"
    )


def test_so_is_one_that_is_printed_escaped_encoded_or_shortened(learned):
    value = "Vb7q\\Lm29/xTz4Rk8wQp"
    secrets = learned({".env": f"TOKEN={value}"})
    for printed in (repr(value), quote(value, safe=""), base64.b64encode(value.encode()).decode()):
        assert secrets.hide(printed).strip("'=") == "REDACTED"
    assert secrets.hide(f"'{value[:7]}...{value[-8:]}'") == "'REDACTED...REDACTED'"


def test_ordinary_values_stay_in_the_output(learned):
    settings = (
        "DEBUG=true\nPORT=5432\nHOST=localhost\nDB_PASSWORD=postgres\nUSE_TOKEN=false\nTOKEN_TTL=3600\n"
    )
    secrets = learned({".env": settings, "db.py": "import postgres\n"})
    output = "true, false: postgres at localhost:5432 gave up after 3600 s"
    assert secrets.hide(output) == output


def test_a_value_that_is_copied_into_the_code_is_masked_there_and_comes_back(learned):
    text = f'connect("shop", "{VALUE}")\nconnect("old", "{VALUE}2")\n'
    secrets = learned({".env": f"DB_PASSWORD={VALUE}", "db.py": text})
    masked = secrets.masking(mask_file)(text)
    assert VALUE not in masked
    assert secrets.reveal(masked) == text


def test_a_mask_that_the_log_has_is_not_handed_out_again():
    secrets = Secrets(['KEY = "REDACTED_1"'])
    assert secrets.masking(mask_file)(f"DB_PASSWORD={VALUE}") == "DB_PASSWORD=REDACTED_2"
    assert secrets.lost_masks("REDACTED_1 REDACTED_2 REDACTED") == ["REDACTED_1"]


def test_the_users_own_text_that_looks_like_a_mask_stays_as_it_is():
    secrets, text = Secrets(), f"LABEL=REDACTED_1\nDB_PASSWORD={VALUE}"
    masked = secrets.masking(mask_file)(text)
    assert (secrets.reveal(masked), secrets.lost_masks(masked)) == (text, [])


def test_a_mask_is_not_taken_back_when_its_text_is_masked_again():
    mask = Secrets().masking(mask_file)
    assert mask("password: hunter", "app.yml") == "password: REDACTED_1"
    for text in ("password: REDACTED_1", "refused for REDACTED_1", 'password = "REDACTED_1"'):
        assert mask(text) == mask_file(text) == text


@pytest.mark.slow
def test_a_value_of_the_folders_is_masked_in_the_first_message_and_its_attachments(begin, shop):
    write(shop, {".env": f"DB_PASSWORD={VALUE}\n"})
    model, line = Scripted(Coder=RIGHT), f"could not log in with {VALUE}"
    chat = begin(model, f"The tests fail: {line}", project=shop, files=[File("log.txt", line)])
    assert finish(chat).result.status == "verified"
    assert "could not log in with REDACTED" in model.prompts("Coder")[0]
    assert VALUE not in repr([model.requests, chat.log.events, chat.title])
