import sys
import traceback

import pytest
import yaml
from pydantic import ValidationError

from tame3d.backends.http.client.settings import Profile
from tame3d.backends.http.source import HttpSource
from tame3d.backends.recording import Responses
from tame3d.errors import InputError, RunStoppedError, invalid
from tame3d.records.hashes import config_hash
from tests.backends.http.room import play, source_for
from tests.backends.http.scripted import Raw, completion, sensible
from tests.helpers import ROOT

KEY = "sk-made/up-0123456789abcdefghij"
PROFILES = ROOT / "conf" / "backend" / "profile"


@pytest.fixture(autouse=True)
def _key(monkeypatch):
    monkeypatch.setenv("TEST_KEY", f"{KEY}\n")


def complaint(**settings):
    with pytest.raises(ValidationError) as caught:
        source_for(None, **settings)
    return str(invalid("bad setting", caught.value))


def test_models_that_are_not_filled_in_are_named():
    with pytest.raises(ValidationError, match=r"backend\.text_model=NAME backend\.vision_model"):
        HttpSource()
    assert "text_model" not in complaint(vision_model=" ")


@pytest.mark.parametrize(
    ("settings", "message"),
    [({}, "give backend.base_url"), ({"api_key_env": "TAME3D_UNSET_KEY"}, "UNSET_KEY.*not set")],
)
def test_a_missing_url_or_key_is_reported_before_any_request(serve, settings, message):
    server = serve()
    with pytest.raises(InputError, match=message):
        play(source_for(server if settings else None, **settings))
    assert not server.seen


@pytest.mark.parametrize("ending", ["/", "/chat/completions", " "])
def test_a_url_as_people_paste_it_is_the_same_url(ending):
    assert (
        source_for(None, base_url=f"http://h.invalid/v1{ending}").base_url == "http://h.invalid/v1"
    )


@pytest.mark.parametrize(
    "url", ["localhost:8000/v1", "http://h.invalid:PORT/v1", "ftp://h.invalid"]
)
def test_what_is_no_url_is_refused(url):
    assert "http://HOST:PORT/v1" in complaint(base_url=url)


@pytest.mark.parametrize(
    "settings",
    [
        {"base_url": f"https://h.invalid/v1?key={KEY}"},
        {"base_url": f"https://me:{KEY.replace('/', '')}@h.invalid/v1"},
        {"base_url": f"https://h.invalid/{KEY}/v1", "api_key_env": "TEST_KEY"},
        {"roles": {"critic": {"base_url": f"https://h.invalid/v1?key={KEY}"}}},
        {"api_key_env": KEY},
        {"api_key_env": "AIzaMadeUp0123456789abcdefghij"},
    ],
)
def test_a_key_among_the_settings_is_refused_without_quoting_it(settings):
    message = complaint(**settings)
    assert "key" in message
    assert "0123456789" not in message


@pytest.mark.parametrize("status", [200, 400, 401, 500])
def test_a_key_that_the_server_echoes_reaches_no_error(serve, status):
    server = serve(lambda s: Raw(status, "x" * 370 + s.authorization.replace("/", "\\/")))
    with pytest.raises(RunStoppedError, match=r"Bearer \[key\]") as caught:
        play(source_for(server, api_key_env="TEST_KEY", retries=1))
    assert "sk-made" not in "".join(traceback.format_exception(caught.value))


def test_a_key_that_the_model_echoes_reaches_no_record(serve, tmp_path):
    server = serve(lambda s: completion(s, sensible(s) | {"rationale": s.authorization}))
    [played] = play(source_for(server, api_key_env="TEST_KEY"), Responses(tmp_path))
    assert server.seen[0].authorization == f"Bearer {KEY}"
    assert played.verdicts["global"][0].claim.rationale == "Bearer [key]"
    assert "sk-made" not in (tmp_path / "room.jsonl").read_text(encoding="utf-8")


def test_a_role_has_its_own_server_model_and_profile_and_is_sent_no_other_key(serve):
    shared, own = serve(), serve()
    override = {"base_url": own.url, "model": "judge", "profile": {"omit": ["seed"]}}
    play(source_for(shared, api_key_env="TEST_KEY", roles={"critic": override}))
    sent = {(s.kind, s.body["model"], "seed" in s.body, s.authorization) for s in own.seen}
    assert sent == {("ReviewReply", "judge", False, None)}
    assert not shared.of("ReviewReply")


def test_a_proxy_is_not_used_for_a_server_on_this_machine(serve, monkeypatch):
    proxy = serve()
    monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
    play(source_for(serve()))
    assert not proxy.seen


def test_neither_hash_covers_what_cannot_change_a_result():
    moved = source_for(
        None,
        base_url="http://h.invalid/v1",
        api_key_env="TEST_KEY",
        concurrency=1,
        timeout_s=1,
        retries=1,
        max_requests=1,
        max_tokens_total=1,
        max_failure_share=1,
        roles={role: {"base_url": "http://i.invalid"} for role in source_for(None).roles},
    )
    assert config_hash(moved.model_dump(mode="json")) == config_hash(
        source_for(None).model_dump(mode="json")
    )
    unchecked = source_for(None, baselines=True, profile={"context_check": "none"})
    assert moved.fingerprint() == unchecked.fingerprint()


@pytest.mark.parametrize(
    "change",
    [
        {"samples": 4},
        {"text_model": "other"},
        {"manager": "offline"},
        {"scoring": "logprobs"},
        {"sampling": {"top_p": 0.9}},
        {"profile": {"extra_body": {"top_k": 1}}},
        {"profile": {"response_format": "none"}},
        {"roles": {"global": {"model": "other"}}},
    ],
)
def test_the_fingerprint_covers_what_decides_the_scores(change):
    assert source_for(None, **change).fingerprint() != source_for(None).fingerprint()


def test_the_fingerprint_covers_the_prompts_and_the_offline_manager(monkeypatch, tmp_path):
    def fingerprint(manager):
        return source_for(None, manager=manager).fingerprint()

    for manager, name, changed in [
        ("model", "server.system_prompt", lambda: "a language with more words"),
        ("offline", "source.OfflineSource.version", -1),
        ("model", "server.TEMPLATES", tmp_path),
    ]:
        before = fingerprint(manager)
        monkeypatch.setattr(f"tame3d.backends.http.{name}", changed)
        assert fingerprint(manager) != before


def test_a_source_describes_its_models():
    judged = source_for(None, manager="offline", roles={"critic": {"model": "judge"}})
    assert judged.describe() == "model server (judge, vision) with the offline manager"


@pytest.mark.parametrize("name", ["vllm", "llama_cpp", "ollama"])
def test_a_server_with_its_own_penalties_is_sent_neutral_ones(serve, name):
    server = serve()
    play(source_for(server, profile=yaml.safe_load((PROFILES / f"{name}.yaml").read_bytes())))
    assert {(s.body["presence_penalty"], s.body["frequency_penalty"]) for s in server.seen} == {
        (0, 0)
    }


@pytest.mark.parametrize("message", ["The schema is too long", "Invalid argument"])
def test_a_rejected_schema_names_the_setting_that_drops_it(serve, message):
    server = serve(lambda seen: Raw(400, message))
    with pytest.raises(RunStoppedError, match="response_format=json_object"):
        play(source_for(server))


def test_a_server_that_refuses_a_system_message_is_told_in_the_users(serve):
    def script(seen):
        roles = [message["role"] for message in seen.body["messages"]]
        return Raw(400, "System role not supported") if "system" in roles else None

    server = serve(script)
    with pytest.raises(RunStoppedError, match="system_role=user"):
        play(source_for(server))
    assert not play(source_for(server, profile={"system_role": "user"}))[0].failures
    assert server.seen[-1].text.startswith("You answer a question")


def test_azures_url_keeps_its_version_and_gets_its_own_key_header(serve):
    server = serve()
    url = f"{server.url}/deployments/m/chat/completions?api-version=2025-04-01-preview"
    play(source_for(None, base_url=url, api_key_env="TEST_KEY"))
    assert url.endswith(server.seen[0].path)
    assert server.seen[0].headers["api-key"] == KEY


@pytest.mark.parametrize(("scheme", "advice"), [("socks5", r"httpx\[socks\]"), ("socks", "starts")])
def test_a_proxy_that_cannot_be_used_is_named_and_spares_a_local_server(
    serve, monkeypatch, scheme, advice
):
    proxy = serve()
    monkeypatch.setitem(sys.modules, "socksio", None)
    monkeypatch.setenv("all_proxy", f"{scheme}://127.0.0.1:{proxy.server_port}")
    assert not play(source_for(serve()))[0].failures
    elsewhere = source_for(None, base_url="http://h.invalid/v1")
    with pytest.raises(InputError, match=advice), elsewhere.connect(Responses()):
        pass


@pytest.mark.parametrize("path", sorted(PROFILES.glob("*.yaml")), ids=lambda path: path.stem)
def test_every_profile_plays_a_round(serve, path):
    profile = Profile(**yaml.safe_load(path.read_text(encoding="utf-8")))
    assert profile.name == path.stem
    assert not play(source_for(serve(), profile=profile))[0].failures
