"""A scripted model on loopback: it asks for each of its commands in turn, and keeps what the agent sends back."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from roster import PORT

DONE = "Done."


def text_of(content):
    """A tool's result is a string, or a list of parts."""
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


class Messages:
    """Anthropic's protocol."""

    path = "/v1/messages"

    def results(self, request):
        blocks = [
            block for each in request["messages"] if isinstance(each["content"], list) for block in each["content"]
        ]
        return [text_of(block["content"]) for block in blocks if block["type"] == "tool_result"]

    def events(self, call_id, tool, arguments):
        if tool:
            block = {"type": "tool_use", "id": call_id, "name": tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": DONE}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{call_id}", "type": "message", "role": "assistant", "content": [], "usage": usage}
        return [
            {"type": "message_start", "message": message | {"model": "m"}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "tool_use" if tool else "end_turn"}, "usage": usage},
            {"type": "message_stop"},
        ]


class Responses:
    """OpenAI's newer protocol."""

    path = "/v1/responses"

    def results(self, request):
        return [text_of(item["output"]) for item in request["input"] if item.get("type") == "function_call_output"]

    def events(self, call_id, tool, arguments):
        if tool:
            item = {"type": "function_call", "call_id": call_id, "name": tool, "arguments": json.dumps(arguments)}
        else:
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": DONE}]}
        return [
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"resp_{call_id}"}},
        ]


class ChatCompletions:
    """OpenAI's older protocol."""

    path = "/v1/chat/completions"

    def results(self, request):
        return [text_of(message["content"]) for message in request["messages"] if message["role"] == "tool"]

    def events(self, call_id, tool, arguments):
        message = {"role": "assistant", "content": None if tool else DONE}
        if tool:
            function = {"name": tool, "arguments": json.dumps(arguments)}
            message["tool_calls"] = [{"index": 0, "id": call_id, "type": "function", "function": function}]
        choice = {"index": 0, "delta": message, "finish_reason": "tool_calls" if tool else "stop"}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        return [{"id": f"chat_{call_id}", "created": 1, "model": "m", "choices": [choice], "usage": usage}]


class Gemini:
    path = "/v1beta/models/"

    def results(self, request):
        parts = [part for content in request["contents"] for part in content["parts"]]
        responses = [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]
        return ["\n".join(map(str, response.values())) for response in responses]

    def events(self, call_id, tool, arguments):
        part = {"functionCall": {"id": call_id, "name": tool, "args": arguments}} if tool else {"text": DONE}
        return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


PROTOCOLS = [Messages(), Responses(), ChatCompletions(), Gemini()]


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self, agent, commands):
        super().__init__(("127.0.0.1", PORT), Handler)
        self.agent = agent
        self.commands = commands
        self.replies = []

    def answer(self, protocol, request):
        # Agents also ask for titles and summaries, without offering their shell.
        if f'"{self.agent.tool}"' not in json.dumps(request.get("tools")):
            return protocol.events("aside", None, None)
        results = protocol.results(request)
        # Some agents shorten old results, so each is kept as it first arrived.
        self.replies += results[len(self.replies) :]
        step = len(results)
        if step < len(self.commands):
            call = self.agent.tool, self.agent.arguments(self.commands[step])
        elif step == len(self.commands) and self.agent.last_call:
            call = self.agent.last_call
        else:
            call = None, None
        return protocol.events(f"call_{step}", *call)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        protocol = next((each for each in PROTOCOLS if self.path.startswith(each.path)), None)
        if protocol is None:
            self.send_error(404)
            return
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        events = self.server.answer(protocol, request)
        streams = request.get("stream") or "alt=sse" in self.path
        body = "".join(map(server_sent, events)) if streams else json.dumps(unstreamed(events[0]))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())


def unstreamed(chunk):
    """The only chunk of a stream, as a whole answer."""
    for choice in chunk.get("choices", []):
        choice["message"] = choice.pop("delta")
    return chunk


def server_sent(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
