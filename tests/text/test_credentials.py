"""Credentials in a message are kept in the transcript, and nowhere else."""

import json

import pytest

import memory
from harness.provider import completion
from harness.site import ROOT
from memory.models import Passage
from memory.services.background import upkeep
from tests.support.helpers import contents
from tests.support.manual import blocks

# Put together here, so that no scanner takes this file for a leak.
TAIL = "Zq8vK3mT7xWb2nLr5YcD9fHs4JpA6uEg1NoB"
KEY = f"sk-proj-{TAIL}"
PEM = "-----BEGIN RSA " + f"PRIVATE KEY-----\n{TAIL}\n{TAIL}==\n-----END RSA PRIVATE KEY-----"


@pytest.mark.no_database
@pytest.mark.parametrize(
    ("around", "secret"),
    [
        ("Why does {} fail?", KEY),
        ("我的密钥是{}，为什么", f"sk-ant-api03-{TAIL}"),
        ("git clone with {}.", f"ghp_{TAIL}"),
        ("id {} in eu-west-1", "AKIA" + "Q7XK3MT7XWB2NLR5"),
        ('{{"log": "start\\n{}"}}', f"hf_{TAIL}"),
        ("cookie {}", f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{TAIL}"),
        ("ours is {}", f"mem_{TAIL}"),
        ("Here:\n{}\nThanks", PEM),
        ("postgresql://app:{}@db.example.org/shop", "p@ss:w0rd"),
        ("redis://:{}@localhost", "swordfish"),
        ("DEBUG=1\nDB_PASSWORD={}\nPORT=80", "swordfish"),
        ("db:\n  password: {}\n  port: 1", "swordfish"),
        ('{{"client_secret": "{}", "n": 1}}', "two words"),
        ('{{\\"apiKey\\": \\"{}\\"}}', "abcdef"),
        ('const apiKey: string = "{}";', TAIL),
        ("- name: DB_PASSWORD\n  value: {}", "Zinc25A8"),
        ("curl -H 'Authorization: Bearer {}' x", TAIL),
        ("curl -u ana:{} x", "hunter22"),
        ("tool --password {} run", "hunter22"),
        ("https://example.org/a?token={}&page=2", "9f8e7d6c"),
        ("My password is {} and it fails", "Fjord47x"),
        ("AZURE_OPENAI_KEY={}", "3f9a8b7c" * 4),
        ("SECRET_KEY={}\nDEBUG=1", "django-insecure-a&b7k2m)q9x@w4z!e8,r5t1y"),
        ("Server=db;PWD={};Database=shop", "Zinc25A8"),
        ("my API key is {}", "a8f5f167" * 4),
        ("my password for the db is {}", "Xk9#mP2qL"),
        ("user: ana pass: {}", "hunter22"),
        ("password: {}", "Summer.Rain"),
        ("exp 12/27 {}", "4111 1111 1111 1111"),
        ("exp 12/2027 {}", "4111\xa01111\xa01111\xa01111"),
        ("Card no.{}", "4111111111111111"),
        ("pay with {}.", "4111 1111 1111 1111"),
        ("番号は{}です", "5555-5555-5555-4444"),
        ("amex {} 12/28", "378282246310005"),
    ],
)
def test_it_is_masked(around, secret):
    masked = memory.mask_credentials(around.format(secret))
    assert masked in (around.format("[secret]"), around.format("[card number]"))
    assert memory.mask_credentials(masked) == masked


@pytest.mark.no_database
@pytest.mark.parametrize(
    "text",
    [
        "Call +49 151 2345 67890 or 0049 151 2345 67890",
        "Order 4006381333931 and order 4222222222222",
        "4111 1111 1111 1112 fails its checksum",
        "IBAN DE89 3704 0044 0532 0130 00",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "123e4567-e89b-12d3-a456-426614174000",
        "max_tokens=4000, token = get_token(), password: str",
        'password = request.POST["password"]',
        "API_KEY=${API_KEY} or API_KEY=<your key> or API_KEY=your-key-here",
        "My boarding pass: LH1234, bus pass: 2027-03-01, max_token=4096",
        "The secret: patience. My password is too short.",
        "pip install sk-learn-extra-utilities-for-pipelines",
        "https://example.org:8443/a@b and PWD=/home/ana/shop",
    ],
)
def test_it_is_left_alone(text):
    assert memory.mask_credentials(text) == text


def test_no_read_but_the_transcript_has_it(any_store):
    said = [
        {"role": "user", "content": f"My deploy script is slow. It uses {KEY}"},
        {"role": "assistant", "content": None, "tool_calls": [call(password="swordfish")]},
        {"role": "tool", "tool_call_id": "c", "content": "deploy script\nDB_PASSWORD=swordfish"},
    ]
    (chat := any_store.chat(user="ana", session="monday")).add(said)
    hits = any_store.search("deploy script", user="ana", around=2)
    context = any_store.context("my deploy script is slow", user="ana", roles=["user", "tool"], min_relevance=0)
    for shown in (str(hits), str(context), str(list(Passage.objects.values("text", "terms")))):
        assert "[secret]" in shown
        assert TAIL.lower() not in shown.lower()
        assert "swordfish" not in shown
    assert chat.messages() == said


def call(**arguments):
    return {"id": "c", "type": "function", "function": {"name": "connect", "arguments": json.dumps(arguments)}}


def test_no_model_is_sent_it(store, provider, configure):
    configure(LLM_MODEL="scripted", LLM_BASE_URL=provider.url)
    store.remember("Likes tea", user="ana")
    (chat := store.chat(user="ana")).add({"role": "user", "content": f"I deploy on Fridays with {KEY}"})
    chat.context()
    provider.answer = lambda body: completion('{"facts": []}')
    upkeep.extract()
    assert any("messages" in request for request in provider.requests)
    assert TAIL not in json.dumps(provider.requests)


def test_what_is_saved_on_purpose_stays(store):
    store.remember(f"The staging key is {KEY}", user="ana")
    store.add_doc("Staging", f"The staging key is {KEY}", user="ana")
    assert contents(store.search("staging key", user="ana")) == [f"The staging key is {KEY}"] * 2


@pytest.mark.no_database
def test_the_manuals_hook_keeps_phone_and_order_numbers():
    exec(blocks(ROOT / "docs/hooks.md", "python")[-1], scope := {})
    kept = "+49 151 2345 67890, order 4006381333931, "
    assert scope["redact"](f"{kept}card 4111 1111 1111 1111") == f"{kept}card [card number]"
