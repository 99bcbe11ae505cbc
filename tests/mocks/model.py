"""A loopback model endpoint with the requests, replies and errors of OpenAI's chat completions API.

Takes web.py's options. The key is MODEL_KEY. The last message picks the reply: "say TEXT", "fail STATUS",
"refuse", "echo the key", or anything else for a fixed answer. In a conversation whose task is "script" and a JSON
list, the list's next entry takes the last message's place.
"""

import json

import web

MODEL_KEY = "sk-test-0123456789abcdef"

ERRORS = {
    400: ("invalid_request_error", "context_length_exceeded", "The prompt is longer than the model allows."),
    429: ("requests", "rate_limit_exceeded", "Too many requests for this model."),
    500: ("server_error", None, "Something went wrong on our side."),
}


def order_in(messages):
    asked = [message["content"] for message in messages if message["role"] == "user"]
    if not asked[0].startswith("script "):
        return asked[-1]
    return json.loads(asked[0].removeprefix("script "))[len(asked) - 1]


class Handler(web.Handler):
    def refuse(self, status, kind, code, message, **headers):
        error = {"message": message, "type": kind, "param": None, "code": code}
        self.reply(json.dumps({"error": error}).encode(), status, **headers)

    def complete(self, model, content, refusal=None):
        message = {"role": "assistant", "content": content, "refusal": refusal}
        reply = {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 1,
            "model": model,
            "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 3, "completion_tokens": 2, "total_tokens": 5},
        }
        self.reply(json.dumps(reply).encode())

    def path_ok(self):
        key = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if (self.command, self.path) != ("POST", "/v1/chat/completions"):
            return self.refuse(404, "invalid_request_error", "unknown_url", "No such endpoint.")
        if key != MODEL_KEY:
            return self.refuse(401, "invalid_request_error", "invalid_api_key", f"Wrong key: {key[:7]}***{key[-4:]}")
        request = json.loads(self.seen["body"])
        verb, _, rest = order_in(request["messages"]).partition(" ")
        if verb == "fail":
            self.refuse(int(rest), *ERRORS[int(rest)], **({"Retry_After": "7"} if rest == "429" else {}))
        elif verb == "refuse":
            self.complete(request["model"], None, "I cannot help with that.")
        else:
            self.complete(request["model"], {"say": rest, "echo": key}.get(verb, "Hello."))


if __name__ == "__main__":
    web.main(Handler)
