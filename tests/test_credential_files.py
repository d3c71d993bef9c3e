"""A file's kind decides what in it is a credential."""

import pytest

from greenroom.core.credential_files import mask_file
from greenroom.core.filters import MASK
from greenroom.core.log.secrets import Secrets

SETTINGS = [
    ("app.yml", "db:\n  password: {}\n  port: 5432\n", "hunter"),
    ("app.yaml", "dbPass: {}  # old\r\n", "correct horse, battery"),
    ("app.yml", "pass: '{}'\n", "it''s"),
    ("app.yml", "db: {{user: ann, password: {}, port: 1}}", "hunter"),
    ("app.yml", "password: >-\n  {}\nport: 1", "hunter"),
    ("app.yml", "password: &db {}", "123456"),
    ("app.yml.j2", "client_secret: {}", "hunter"),
    ("application.yml", "password: ${{DB_PASSWORD:{}}}", "hunter"),
    ("compose.yml", "environment:\n  POSTGRES_PASSWORD: {}\n", "hunter"),
    ("compose.yml", 'environment:\n  - "DB_PASSWORD={}"\n', "hunter"),
    ("compose.yml", "environment:\n  - db_password={}\n", "hunter"),
    ("pod.yaml", "- name: DB_PASSWORD\n  value: {}\n", "hunter"),
    ("app.toml", 'password = "{}"', "hunter"),
    ("app.toml", 'db = {{ password = """{}""" }}', "hunter"),
    ("app.ini", "password = {} ; old", "hunter"),
    ("app.json", '{{"user": "", "password": "{}", "port": 1}}', 'hun\\"ter'),
    ("app.json", '{{"db": "Server=db;Password={};"}}', "hunter"),
    ("app.json", '{{"apiKey": "{}"}}', "plainwords"),
    ("app.properties", "spring.datasource.password={}", "hunter"),
    ("redis.conf", "port 1\nrequirepass {}\n", "hunter"),
    ("settings.xml", "<password>{}</password>", "correct horse"),
    ("web.config", '<add key="DbPassword" value="{}"/>', "hunter"),
    ("", "It fails with:\n```yaml\npassword: {}\n```\n```python\npassword: str\n```", "hunter"),
    (
        "a.diff",
        "--- a/a.yml\n+++ b/a.yml\n@@\n+password: {}\n--- a/a.py\n+++ b/a.py\n+password: str",
        "hunter",
    ),
]
ORDINARY = """\
password:
password: ${DB_PASSWORD}
password: "{{ vault_password }}"
password: *db
password: ""
use_password: false
password_file: /run/secrets/db
bypass: cache
id-token: write
"secret": {"name": "db"}
"generate-password": "^1.7.0"
"password": "Password"
"forgot_password": "Forgot your password?"
help: Type the password here
""".splitlines()


@pytest.mark.parametrize(("path", "place", "secret"), SETTINGS)
def test_a_plain_word_password_in_settings_is_masked_and_comes_back(path, place, secret):
    text, secrets = place.format(secret), Secrets()
    masked = secrets.masking(mask_file)(text, path)
    assert masked == place.format(f"{MASK}_1") == mask_file(masked, path)
    assert secrets.reveal(masked) == text


@pytest.mark.parametrize("text", ORDINARY)
def test_a_setting_that_holds_no_secret_stays(text):
    assert mask_file(text, "app.yml") == text


@pytest.mark.parametrize("path", ["app.py", "app.js", "json.go", ""])
def test_the_same_words_in_code_stay(path):
    code = "password = args.password\npassword = hunter\npassword: str\nlogin({password: given})\n"
    assert mask_file(code, path) == code


def test_every_line_of_a_credential_file_is_masked_and_comes_back():
    text, secrets = '{\n  "office": "correct horse",\n\n  "floor": 3\n}\n', Secrets()
    masked = secrets.masking(mask_file)(text, "secrets.json")
    assert masked == "{\nREDACTED_1\n\nREDACTED_2\n}\n" == secrets.masking(mask_file)(masked, "secrets.json")
    assert secrets.reveal(masked) == text


@pytest.mark.parametrize("unit", ["pass ", "password:", "pw='", "pw>", "```a", "--- a\n", " ", "pw_"])
@pytest.mark.parametrize("path", ["a.yml", ".env", ""])
def test_a_long_repetitive_file_is_finished(unit, path):
    """With a pattern that rescans, this would not end."""
    assert mask_file("\n" + unit * (30_000 // len(unit)), path).startswith("\n")
