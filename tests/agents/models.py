"""Stand-ins for model APIs. Each asks for the next tool call of a script, and then says DONE."""

import json
from http.server import BaseHTTPRequestHandler

from network import Server

DONE = "The script is finished."


class Exchange(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        events = "".join(map(self.server.frame, self.server.reply(request)))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(events.encode())

    def log_message(self, *_):
        pass


class Model(Server):
    """`script` maps a step's name to its tool call. `results` maps it to what the agent answered."""

    def __init__(self, listener, script):
        self.script, self.results, self.requests = script, {}, []
        super().__init__(listener)

    def converse(self, connection):
        Exchange(connection, None, self)

    def frame(self, event):
        return f"data: {json.dumps(event)}\n\n"

    def next_call(self, results):
        self.results.update(zip(self.script, map(str, results)))
        return next(iter(list(self.script.values())[len(results):]), None)


class OpenAI(Model):
    """The Responses API."""

    def reply(self, request):
        results = [item["output"] for item in request["input"]
                   if item.get("type") == "function_call_output"]
        item = {"type": "message", "role": "assistant",
                "content": [{"type": "output_text", "text": DONE}]}
        if call := self.next_call(results):
            item = {"type": "function_call", "call_id": f"call_{len(results)}", "name": call[0],
                    "arguments": json.dumps(call[1])}
        response = {"id": f"response_{len(results)}"}
        return [{"type": "response.created", "response": response},
                {"type": "response.output_item.done", "item": item},
                {"type": "response.completed", "response": response}]


class Gemini(Model):
    """streamGenerateContent."""

    def reply(self, request):
        call = self.next_call([part["functionResponse"]["response"] for turn in request["contents"]
                               for part in turn["parts"] if "functionResponse" in part])
        part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": DONE}
        return [{"candidates": [{"content": {"role": "model", "parts": [part]},
                                 "finishReason": "STOP"}]}]


class Anthropic(Model):
    """The Messages API. A request that offers no tools is a side errand, such as a title."""

    def frame(self, event):
        return f"event: {event['type']}\n" + super().frame(event)

    def reply(self, request):
        results = [part["content"] for turn in request["messages"] for part in turn["content"]
                   if isinstance(part, dict) and part["type"] == "tool_result"]
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": DONE if request.get("tools") else "Nothing."}
        if call := request.get("tools") and self.next_call(results):
            block = {"type": "tool_use", "id": f"call_{len(results)}", "name": call[0], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"message_{len(self.requests)}", "type": "message", "role": "assistant",
                   "model": request["model"], "content": [], "usage": usage}
        return [{"type": "message_start", "message": message},
                {"type": "content_block_start", "index": 0, "content_block": block},
                {"type": "content_block_delta", "index": 0, "delta": delta},
                {"type": "content_block_stop", "index": 0},
                {"type": "message_delta", "usage": usage,
                 "delta": {"stop_reason": "tool_use" if call else "end_turn"}},
                {"type": "message_stop"}]
