"""Cells that hold a chat: messages as OpenAI and TRL write them, or turns as ShareGPT does."""

from typing import Any

from srllm.models.base import Message

#: The usual names of a column that holds a whole chat, its answer included.
CHAT_COLUMNS = ("messages", "conversations", "conversation")
_ROLES = {"human": "user", "gpt": "assistant", "developer": "system"}


def turns_of(cell: Any) -> list[Message] | None:
    """The cell's messages, or ``None`` if it is anything but a chat in text."""
    turns = [_turn(item) for item in cell] if isinstance(cell, list) else []
    return list(filter(None, turns)) if turns and all(turns) else None


def _turn(item: Any) -> Message | None:
    if not isinstance(item, dict):
        return None
    role, content = item.get("role", item.get("from")), item.get("content", item.get("value"))
    if isinstance(content, list) and all(isinstance(part, dict) and part.get("text") for part in content):
        content = "\n".join(str(part["text"]) for part in content)
    if not isinstance(role, str) or not isinstance(content, str):
        return None
    role = role.strip().lower()
    return {"role": _ROLES.get(role, role), "content": content.strip()}
