"""One conversation through each official client. A reply goes back as the client returned it."""

import anthropic
import openai
from stand_in import KEY

PICTURE = "data:image/png;base64,iVBORw0KGgo="
EXTRA = {"not_yet_invented": {"depth": 1.5}}


class Chat:
    field = "messages"
    picture = ({"type": "image_url", "image_url": {"url": PICTURE}},)

    def __init__(self, url, streams):
        self.client = openai.OpenAI(base_url=f"{url}/v1", api_key=KEY, max_retries=0)
        self.streams, self.history = streams, [{"role": "system", "content": "Standing orders."}]

    def create(self, model, **more):
        create = self.client.chat.completions.create
        return create(model=model, messages=self.history, extra_body=EXTRA, **more)

    def reply(self, model):
        if not self.streams:
            return [self.create(model).choices[0].message]
        deltas = [chunk.choices[0].delta for chunk in self.create(model, stream=True)]
        calls = [call for delta in deltas for call in delta.tool_calls or []]
        message = {"role": "assistant", "content": "".join(d.content or "" for d in deltas)}
        return [{**message, "tool_calls": calls} if calls else message]

    def result(self, call, text):
        return {"role": "tool", "tool_call_id": call, "content": text}

    def say(self, content, model="plain"):
        self.send({"role": "user", "content": content}, model)

    def send(self, message, model="plain"):
        self.history.append(message)
        self.history += self.reply(model)


class Responses(Chat):
    field = "input"
    picture = ({"type": "input_image", "image_url": PICTURE, "detail": "low"},)

    def create(self, model, **more):
        create = self.client.responses.create
        return create(model=model, input=self.history, extra_body=EXTRA, **more)

    def reply(self, model):
        if not self.streams:
            return self.create(model).output
        return list(self.create(model, stream=True))[-1].response.output

    def result(self, call, text):
        return {"type": "function_call_output", "call_id": call, "output": text}


class Messages(Chat):
    picture = ({"type": "image", "source": {"type": "url", "url": PICTURE}},)

    def __init__(self, url, streams):
        self.client = anthropic.Anthropic(base_url=url, api_key=KEY, max_retries=0)
        self.streams, self.history = streams, []

    def arguments(self, model):
        fixed = {"max_tokens": 99, "system": "Standing orders.", "extra_body": EXTRA}
        return {"model": model, "messages": self.history, **fixed}

    def create(self, model, **more):
        return self.client.messages.create(**self.arguments(model), **more)

    def reply(self, model):
        if not self.streams:
            return [{"role": "assistant", "content": self.create(model).content}]
        with self.client.messages.stream(**self.arguments(model)) as stream:
            return [{"role": "assistant", "content": stream.get_final_message().content}]

    def result(self, call, text):
        part = {"type": "tool_result", "tool_use_id": call, "content": text}
        return {"role": "user", "content": [part]}
