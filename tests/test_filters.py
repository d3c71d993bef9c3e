import ast
import gzip
import json
import random
from pathlib import Path

import pytest

from greenroom.core.credential_files import mask_file
from greenroom.core.filters import MASK

TASKS = Path(__file__).parents[2] / "shared/data/tasks"
# Made up, and put together here so that no scanner takes this file for a leak.
NOISE = "q7Zk2Lm9Xw4Rt8Bv1Nc6Hy3Jd5Fs0GpAeUi"
LINE = (NOISE * 2)[:64]
BEGIN, END = (f"-----{word} RSA PRIVATE KEY-----" for word in ("BEGIN", "END"))
SHAPES = [
    *(prefix + NOISE for prefix in ("sk-", "sk-proj-", "as_sk_", "hf_", "ghp_", "xoxb-", "AIza", "sk_live_")),
    "AKIA" + NOISE[:16].upper(),
    f"eyJ{NOISE}.eyJ{NOISE}.{NOISE}",
]
SECRETS = [
    ("curl -s -u admin:{} https://example.org", "plumtart"),
    ("mysql -u root -p{} shop", "plumtart"),
    ('dsn = "https://{}@o1.ingest.example.org/7"', "0f3a" * 8),
    *((place, shape) for shape in SHAPES for place in ("我的是{}。", 'assert f("a\\n{}")')),
    ("curl -H 'Authorization: Bearer {}' x", NOISE),
    ('headers = {{"Authorization": "Basic {}"}}', "YW5uOmh1bnRlcjI="),
    ('connect("postgres://ann:{}@db.example/shop")', "p@ssw0rd"),
    ("redis://:{}@cache", "swordfish"),
    ("DEBUG=1\r\nDB_PASSWORD={}\r\nPORT=80", "swordfish"),
    ("export SMTP_PASS={}  # mail", "a(b;9&c"),
    ('DB_PASSWORD="{}"', "correct horse battery"),
    ("AWS_SECRET_ACCESS_KEY={}", f"wJ/{NOISE}+x"),
    ("aws_secret_access_key = {}", f"wJ/{NOISE}+x"),
    ('SECRET_KEY = "{}"', "django-insecure-#a(b)$9x=z"),
    ('client = Client(api_key="{}", retries=2)', "0a1b2c3d4e5f"),
    ("password: str = '{}'", "hunter2"),
    ('config["token"] = "{}"', NOISE),
    ('{{"clientSecret": "{}"}}', "Tr0ub4dor&3"),
    ('"{{\\"password\\": \\"{}\\"}}"', "hunter2"),
    ("db:\n  password: {}\n  port: 5432", "hunter2"),
    ('get("https://a.example/?token={}&page=2")', NOISE),
    ('connect("Server=db;Password={};")', "Hunter2!"),
    ('os.environ.get("DB_PASSWORD", "{}")', "swordfish"),
    ('config("API_TOKEN", default="{}")', "a1b2c3d4e5"),
    ('os.getenv("DB_PASSWORD") or "{}"', "hunter2"),
    ("const pw = process.env.DB_PASSWORD ?? '{}';", "hunter2"),
    ("run ${{DB_PASSWORD:-{}}}", "hunter2"),
    ('const apiKey: string = "{}";', "0a1b2c3d4e5f"),
    ('static API_KEY: &\'static str = "{}";', "0a1b2c3d4e5f"),
    ('var password string = "{}"', "hunter2"),
    ('secret: Final[str] = "{}"', "hunter2"),
    ("[client]\r\nuser = ann\r\npassword = {}\r\n", "swordfish"),
    ('[database]\npassword = "{}"', "correct horse"),
    ("password = {}", "Vb7qLm29xTz4"),
    ('SIGNING_KEY = "{}"', "9d41c07be2aa4f6380d5c1e7b3f29a64"),
    ("secret_key_base: {}", NOISE),
    *(
        (place, "Vb7qLm29xTz4")
        for place in (
            'PW = "{}"',
            'config.get("password", "{}")',
            'password: str = Field(default="{}")',
            '#define WIFI_PASSWORD "{}"',
            "<password>{}</password>",
            '<add key="DbPassword" value="{}"/>',
            "- name: DB_PASSWORD\n  value: {}",
            "ENV DB_PASSWORD {}",
            'get(url, auth=("ann", "{}"))',
        )
    ),
    ('os.environ.get(\n    "DB_PASSWORD",\n    "{}",\n)', "swordfish"),
    ('env::var("DB_PASSWORD").unwrap_or("{}".into())', "swordfish"),
    ('SECRET_KEY = (\n    "{}"\n)', "django-insecure-a8$k2!x9@zq7#m1w5e3r6t4y0u"),
    ("machine a.example\n  login ann\n  password {}\n", "swordfish"),
    ('verify("{}")', f"whsec_{NOISE}"),
    ('Mailer("{}")', f"SG.{NOISE[:22]}.{NOISE}"),
    ("mysql --password {} shop", "hunter2"),
    ("My password is {}, please log in.", "hunter2"),
    ("The API key is {}.", NOISE),
    ("数据库密码是{}，请连接", "hunter2"),
    ("我的password是{}，请连接", "hunter2"),
    (f'key = """{BEGIN}\n{{}}\n{END}"""', f"{LINE}\n{LINE}\nAb=="),
    (f'key = ("{BEGIN}\\n"\n  "{{}}\\n"\n  "{END}")', f'{LINE}\\n"\n  "{LINE}'),
    (f"{BEGIN}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A1B\n\n{{}}", f"{LINE}\n{LINE}"),
]
ORDINARY = r"""
password = input()
password = input("password: ").strip("a1")
token = tokens[i]
token = tok1+tok2
token=tokens[i]
password = password1
password = hashed2
self.password=args.password2
secret = sha256(data).hexdigest()
api_key = os.environ["OPENAI_API_KEY"]
API_KEY=os.getenv("API_KEY")
API_KEY = "your-api-key-here"
API_KEY=${API_KEY}
PAD_TOKEN=0
MAX_TOKENS=100000000
eos_token = "<|im_end|>"
token = "NUMBER_1"
login(user=user1, password=secret1, token=token_v2)
def login(password: Base64Str, token: bytes32): ...
if not password: count1 += 1
if password == "Abc123!x": pass
print("password:",x1,"abc")
url = "https://a.example/?token="+token1+"&page=2"
url = f"postgres://{user}:{password}@{host}/db"
url = "http://user:pass@host:8080/a?mail=a@b.example"
headers = {"Authorization": f"Bearer {token}"}
labels = {"password": "Password", "token": "Enter a token"}
assert is_strong("Abc123!x")
assert is_strong(password="Abc123!x")
>>> login({"password": "hunter2"})
assert digest("a") == "ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb"
from huggingface_hub import hf_hub_download
A task-scheduler-with-2-priority-queues and an sk-learn-compatible-estimator
The password is valid if it has 8 characters. The secret is base64-encoded. Use Bearer authentication.
密码是8位以上的字符串
PWD=/home/ann
require("DB_PASSWORD", "DB_USER")
os.environ.get("DB_PASSWORD", "")
os.environ.get("MAX_TOKENS", "4096")
tokenizer_class = "Wav2Vec2PhonemeCTCTokenizer"
private_key: Ed25519PrivateKey | Ed448PrivateKey
sort_key = "created_at_2024_descending"
Bearer = scheme2020
from transformers.Wav2Vec2ForConditionalGeneration import a
assert derive_key("a") == "ca978112ca1bbdcafac231b39a23dc4d"
expect(checkPassword("Abc123!x")).toBe(true)
KEY_MASK = 0x1F2E3D4C5B6A7988
load("bundle.9d41c07be2aa4f6380d5c1e7b3f29a64.js")
""".strip().split("\n")


def is_python(text):
    try:
        ast.parse(text)
    except SyntaxError:
        return False
    return True


@pytest.mark.parametrize(("place", "secret"), SECRETS)
def test_a_credential_is_masked_and_nothing_around_it(place, secret):
    masked = mask_file(place.format(secret))
    assert masked == place.format(MASK) == mask_file(masked)
    assert is_python(masked) or not is_python(place.format(secret))


@pytest.mark.parametrize(
    "text",
    [
        *ORDINARY,
        '[dependencies]\nrpassword = "7.3.1"',
        f'if pem.startswith("{BEGIN}"):\n    load_the_private_key(pem)',
    ],
)
def test_ordinary_code_and_prose_are_left_alone(text):
    assert mask_file(text) == text


def test_masking_twice_changes_nothing_more():
    pieces = [
        *SHAPES[:2],
        NOISE,
        BEGIN,
        LINE,
        "Bearer ",
        "password",
        "DB_PASSWORD",
        "token",
        "hunter2",
        "://a",
    ]
    pieces += [" is ", "assert ", *"==::\"\"'' \n@.-_(,"]
    choose = random.Random(0)
    for _ in range(5000):
        once = mask_file("".join(choose.choices(pieces, k=choose.randint(2, 10))))
        assert mask_file(once) == once


@pytest.mark.parametrize(
    "unit", ["A", " ", "sk-", "eyJ", "://a:", "token=", "secret='", "TOKEN", BEGIN, '" ', "key "]
)
def test_a_long_repetitive_text_is_finished(unit):
    """With a pattern that rescans, this would not end."""
    text = BEGIN + "\n" + "." + unit * (100_000 // len(unit))
    assert mask_file(text).startswith(BEGIN)


def strings(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for item in value for text in strings(item)]
    return [value] if isinstance(value, str) else []


@pytest.mark.parametrize(
    "name", ["HumanEval.jsonl.gz", "humaneval_xl_python_zh.jsonl", "mbpp-dev.json", "quixbugs-dev.jsonl"]
)
def test_no_benchmark_task_is_changed(name):
    if not (TASKS / name).exists():
        pytest.skip(f"{name} is not here")
    data = (TASKS / name).read_bytes()
    data = gzip.decompress(data) if name.endswith(".gz") else data
    texts = strings([json.loads(line) for line in (data.splitlines() if ".jsonl" in name else [data])])
    assert texts and [text for text in texts if mask_file(text) != text] == []
