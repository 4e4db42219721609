"""A server that answers as Ollama does, from a script: `server = serve(ScriptedModel(pick("£9.99")))`.

A step of the script is an object for the model to say, its raw text, a `Reply`, or a function of the
`Question` that gives one of those. The last step is repeated.
"""

import json
import re
import time
from dataclasses import dataclass

from tests.loopback import Reply

MODEL = "qwen3.5:9b"
CUT_OFF = '{"price": "£14'


@dataclass
class Question:
    body: dict

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]

    @property
    def properties(self):
        schema = self.body.get("format") or self.body["response_format"]["json_schema"]["schema"]
        return schema["properties"]


class ScriptedModel:
    def __init__(self, *script, models=(MODEL,), context=32768, routes=("/api/tags", "/api/show")):
        self.script = script
        self.models = models
        self.context = context
        self.routes = {*routes, "/api/chat", "/v1/models", "/v1/chat/completions"}
        self.questions = []

    def __call__(self, asked):
        if asked.path not in self.routes:
            return None
        if asked.method == "GET":
            listed = [{"name": name, "id": name} for name in self.models]
            return {"data" if asked.path.startswith("/v1") else "models": listed}
        body = json.loads(asked.body)
        if body["model"] not in self.models:
            error = f"model '{body['model']}' not found"
            return Reply({"error": {"message": error} if asked.path.startswith("/v1") else error}, 404)
        if asked.path == "/api/show":
            return {"model_info": {"general.architecture": "llama", "llama.context_length": self.context}}
        return self._chat(Question(body), openai=asked.path.startswith("/v1"))

    def _chat(self, question, openai):
        step = self.script[min(len(self.questions), len(self.script) - 1)]
        self.questions.append(question)
        said = step(question) if callable(step) else step
        if isinstance(said, Reply):
            return said
        message = {"role": "assistant", "content": said if isinstance(said, str) else json.dumps(said)}
        ending = "length" if said == CUT_OFF else "stop"
        if openai:
            usage = {"prompt_tokens": 100, "completion_tokens": 10}
            return {"choices": [{"message": message, "finish_reason": ending}], "usage": usage}
        return {"message": message, "done_reason": ending, "prompt_eval_count": 100, "eval_count": 10}


def pick(*texts, **by_key):
    """For each key, answer with the first listed value that holds one of its texts; failing that, nothing."""

    def answer(key, prompt):
        wanted = [by_key[key]] if key in by_key else texts
        listed = re.findall(r'^- (?:"[^"]*": )?"(.*?)"(?: \(|$)', prompt, re.MULTILINE)
        return next((value for value in listed if any(text in value for text in wanted)), "")

    return lambda question: {key: answer(key, question.prompt) for key in question.properties}


def copy(**by_key):
    """Answer with each key's text whenever the prompt shows it, as a model that never errs would."""
    return lambda question: {
        key: text if (text := by_key.get(key, "")) in question.prompt else "" for key in question.properties
    }


def hang(question):
    time.sleep(20)
    return ""


def drip(question):
    """A reply that keeps every single wait short and never ends."""

    def spaces():
        while True:
            time.sleep(0.05)
            yield b" "

    return Reply(spaces())
