"""A chat that remembers: `python examples/chat.py USER MODEL`, with OPENAI_API_KEY set."""

import sys

import openai

import memory

user, model = sys.argv[1:]
store, client = memory.connect(), openai.OpenAI()
turns = []

print("Say something. Ctrl-D ends.")
for line in sys.stdin:
    turns.append({"role": "user", "content": line.strip()})
    recalled = store.context(turns[-10:], user=user, max_tokens=1500).text
    system = {"role": "system", "content": f"You are a helpful assistant. You remember this:\n{recalled}"}
    answer = client.chat.completions.create(model=model, messages=[system, *turns[-10:]]).choices[0].message.content
    turns.append({"role": "assistant", "content": answer})
    store.add_messages(turns[-2:], user=user)
    print(answer)
