import logging
import pickle
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from cascade_cli.core.errors import CascadeError
from cascade_cli.learn.model.client import connect
from cascade_cli.learn.model.server import BadAnswer, ModelUnavailable, NoAnswer, PromptTooLong
from cascade_cli.learn.model.settings import ModelSettings
from tests.loopback import Reply, refusing_port
from tests.scripted_model import CUT_OFF, ScriptedModel, drip, hang

CHOICE = ["choice"]
ONE = {"choice": "one"}


@pytest.mark.parametrize(
    ("given", "address"),
    [
        ("", "http://127.0.0.1:11434"),
        ("localhost:8080", "http://localhost:8080"),
        (":8080", "http://127.0.0.1:8080"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        ("gpu.example", "http://gpu.example:11434"),
        ("http://gpu.example/", "http://gpu.example"),
        ("https://gpu.example/ollama/", "https://gpu.example/ollama"),
        (' "127.0.0.1:8080" ', "http://127.0.0.1:8080"),
        ("::1", "http://[::1]:11434"),
        ("::", "http://[::1]:11434"),
        ("[::1]:8080", "http://[::1]:8080"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(monkeypatch, given, address):
    monkeypatch.setenv("OLLAMA_HOST", given)
    assert pickle.loads(pickle.dumps(ModelSettings())).address() == address


@pytest.mark.parametrize("url", ["ftp://gpu.example", "gpu.example:port", "http://me:hunter2@gpu.example/v1"])
def test_a_bad_address_names_its_option_and_repeats_no_secret(url):
    with pytest.raises(CascadeError, match="--llm-url") as raised:
        ModelSettings(url=url).address()
    assert "hunter2" not in str(raised.value)


def test_ollama_is_asked_for_a_whole_repeatable_answer(serve, monkeypatch):
    scripted = ScriptedModel(ONE, context=4096)
    monkeypatch.setenv("OLLAMA_HOST", serve(scripted).url)
    with refusing_port() as port:
        monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{port}")
        model = connect(ModelSettings())
        assert model.ask("Which?", CHOICE) == ONE
    body = scripted.questions[0].body
    assert body["options"] == {"temperature": 0, "num_ctx": 4096, "num_predict": 300}
    assert [body[switch] for switch in ("think", "truncate", "shift", "stream")] == [False] * 4
    assert body["format"]["required"] == ["choice"]
    assert (model.usage.calls, model.usage.tokens) == (1, 110)


def test_never_sends_nothing(serve):
    server = serve(ScriptedModel(ONE))
    assert connect(ModelSettings("never", url=server.url)) is None
    assert server.log == []


def test_a_server_with_only_the_chat_route_will_do(serve):
    model = connect(ModelSettings("always", url=serve(ScriptedModel(ONE, routes=())).url))
    assert model.ask("Which?", CHOICE) == ONE


def test_no_server(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("cascade_cli"), "propagate", True)
    with caplog.at_level(logging.INFO, "cascade_cli"):
        assert connect(ModelSettings()) is None
    assert "ollama serve" in caplog.text
    with pytest.raises(ModelUnavailable, match="ollama serve"):
        connect(ModelSettings("always"))


@pytest.mark.parametrize("routes", [("/api/tags", "/api/show"), ("/api/tags",)])
def test_a_missing_model_gives_the_command_that_pulls_it(serve, routes):
    url = serve(ScriptedModel(ONE, models=["tiny:1b"], routes=routes)).url
    with pytest.raises(ModelUnavailable, match=r"It has tiny:1b\. Run `ollama pull qwen3\.5:9b`"):
        connect(ModelSettings("always", url=url)).ask("Which?", CHOICE)


def test_a_server_of_another_kind_is_told_from_a_missing_model(serve):
    with pytest.raises(ModelUnavailable, match="final /v1"):
        connect(ModelSettings("always", url=serve({}).url)).ask("Which?", CHOICE)


def test_an_openai_server_gets_the_key_and_only_fields_that_it_takes(serve, monkeypatch):
    monkeypatch.setenv("CASCADE_LLM_KEY", "sk-invented")
    unknown = Reply({"error": {"message": "Unrecognized request argument: chat_template_kwargs"}}, 400)
    scripted = ScriptedModel(lambda question: unknown if "chat_template_kwargs" in question.body else ONE)
    server = serve(scripted)
    model = connect(ModelSettings(url=server.url + "/v1/"))
    assert model.ask("Which?", CHOICE) == ONE
    assert scripted.questions[0].body["reasoning_effort"] == "none"
    assert scripted.questions[1].body["temperature"] == 0
    assert {asked.headers["Authorization"] for asked in server.log} == {"Bearer sk-invented"}
    assert model.usage.tokens == 110


def test_a_server_that_refuses_the_effort_is_still_told_not_to_think(serve):
    refusal = Reply({"error": {"message": "Input should be 'low', 'medium' or 'high'"}}, 400)
    scripted = ScriptedModel(lambda question: refusal if "reasoning_effort" in question.body else ONE)
    assert connect(ModelSettings(url=serve(scripted).url + "/v1")).ask("Which?", CHOICE) == ONE
    assert scripted.questions[-1].body["chat_template_kwargs"] == {"enable_thinking": False}


@pytest.mark.parametrize(("mode", "error"), [("always", ModelUnavailable), ("auto", NoAnswer)])
def test_a_server_that_fails_is_asked_no_more(serve, mode, error):
    scripted = ScriptedModel(Reply({"error": "out of memory"}, 500))
    model = connect(ModelSettings(mode, url=serve(scripted).url))
    with pytest.raises(error, match=r"HTTP 500 \(out of memory\)"):
        model.ask("Which?", CHOICE)
    with pytest.raises(NoAnswer):
        model.ask("Which?", CHOICE)
    assert len(scripted.questions) == 1


def test_a_hosted_server_is_sought_through_a_socks_proxy(monkeypatch):
    def turn_down(proxy):
        with proxy.accept()[0] as client:
            client.recv(64)
            client.sendall(b"\x05\x00")
            wanted = client.recv(256)
            client.sendall(b"\x05\x02\x00\x01" + bytes(6))
            return wanted

    with socket.create_server(("127.0.0.1", 0)) as proxy, ThreadPoolExecutor() as pool:
        proxy.settimeout(20)
        monkeypatch.setenv("all_proxy", f"socks5h://127.0.0.1:{proxy.getsockname()[1]}")
        wanted = pool.submit(turn_down, proxy)
        with pytest.raises(ModelUnavailable, match="The proxy"):
            connect(ModelSettings("always", url="https://models.example/v1"))
    assert b"models.example" in wanted.result()


def test_a_socks_proxy_that_stays_silent_is_not_waited_for(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        monkeypatch.setenv("all_proxy", f"socks5h://127.0.0.1:{proxy.getsockname()[1]}")
        with pytest.raises(ModelUnavailable, match="No model server answers"):
            connect(ModelSettings("always", url="https://models.example/v1", timeout=0.5))


def test_a_proxy_of_another_kind_is_named(monkeypatch):
    with refusing_port() as port:
        monkeypatch.setenv("all_proxy", f"socks4://127.0.0.1:{port}")
        with pytest.raises(ModelUnavailable, match="all_proxy"):
            connect(ModelSettings("always", url=f"https://127.0.0.1:{port}/v1"))


def test_a_hosted_model_that_takes_no_temperature_is_refused_only_at_first(serve):
    refusal = Reply({"error": {"message": "Unsupported value: 'temperature' does not support 0"}}, 400)
    scripted = ScriptedModel(lambda question: refusal if "temperature" in question.body else ONE)
    model = connect(ModelSettings(url=serve(scripted).url + "/v1"))
    assert model.ask("Which?", CHOICE) == model.ask("And now?", CHOICE) == ONE
    assert ["temperature" in question.body for question in scripted.questions] == [True] * 4 + [False] * 2


@pytest.mark.parametrize(("status", "advice"), [(401, "CASCADE_LLM_KEY"), (500, "bad key")])
def test_the_key_is_never_repeated(serve, monkeypatch, status, advice):
    monkeypatch.setenv("CASCADE_LLM_KEY", "sk-invented")
    url = serve(ScriptedModel(Reply({"error": {"message": "bad key sk-invented"}}, status))).url + "/v1"
    with pytest.raises(ModelUnavailable, match=advice) as raised:
        connect(ModelSettings("always", url=url)).ask("Which?", CHOICE)
    assert "sk-invented" not in str(raised.value)


def test_only_an_answer_of_the_shape_asked_for_is_taken(serve):
    bad = {
        "cut off": [CUT_OFF],
        "not JSON": ["The first one.", "", Reply("<html>"), Reply([1]), Reply({"message": {"content": 1}})],
        "no string": ["[1]", "null", {}, {"choice": ["one"]}, {"choice": True}, {"choice": 1.0}],
    }
    steps = [(why, step) for why, some in bad.items() for step in some]
    scripted = ScriptedModel(*(step for _, step in steps), '```json\n{"choice": "one"}\n```\n')
    model = connect(ModelSettings(url=serve(scripted).url))
    for why, _ in steps:
        with pytest.raises(BadAnswer, match=why):
            model.ask("Which?", CHOICE)
    assert model.ask("Which?", CHOICE) == ONE


def test_no_prompt_is_truncated_in_silence(serve):
    refused = Reply({"error": "the input length exceeds the context length"}, 400)
    filled = Reply({"message": {"content": '{"choice": 1}'}, "prompt_eval_count": 2048})
    scripted = ScriptedModel(refused, filled)
    model = connect(ModelSettings(url=serve(scripted).url, num_ctx=2048))
    for prompt in ("word " * 2048, "Which?", "Which?"):
        with pytest.raises(PromptTooLong):
            model.ask(prompt, CHOICE)
    assert len(scripted.questions) == 2


@pytest.mark.parametrize("step", [hang, drip])
def test_a_hang_ends_at_the_deadline_and_is_waited_for_once(serve, step):
    scripted = ScriptedModel(step)
    model = connect(ModelSettings(url=serve(scripted).url, timeout=0.5))
    for _ in range(2):
        with pytest.raises(NoAnswer, match="--llm-timeout"):
            model.ask("Which?", CHOICE)
    assert model.usage.calls == 1


def test_the_budget_counts_calls(serve):
    model = connect(ModelSettings(url=serve(ScriptedModel(ONE)).url), budget=1)
    model.ask("Which?", CHOICE)
    with pytest.raises(NoAnswer, match="budget"):
        model.ask("Which?", CHOICE)
