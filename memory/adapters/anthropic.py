"""Anthropic's memory tool, with its files kept as a user's docs."""

import logging
from collections.abc import Mapping
from typing import Any

from memory.client.adapting import async_twin, bound_user, run_file_command
from memory.client.store import MemoryStore
from memory.contract.errors import Forbidden, InvalidInput, MemoryStoreError, Unavailable, missing_extra
from memory.contract.inputs.memory_files import NEEDED

with missing_extra("anthropic"):
    from anthropic.tools import ToolError
    from anthropic.tools.memory import BetaAbstractMemoryTool, BetaAsyncAbstractMemoryTool
    from anthropic.types import beta

__all__ = ["AsyncMemoryTool", "MemoryTool"]

logger = logging.getLogger("memory")

# Only these are passed on, so a model cannot name another owner.
FIELDS = {"view": ("path", "view_range")} | {name: fields for name, fields in NEEDED.items() if name != "clear"}


class _Files:
    def __init__(self, store: MemoryStore, user: Any, agent: str | None) -> None:
        if user in (None, "") and bound_user(store) is None:
            raise InvalidInput("name a user, or pass a store from for_user", field="user")
        self.store = store
        self.owners = {name: owner for name, owner in {"user": user, "agent": agent}.items() if owner is not None}

    def run(self, name: str, command: object = None) -> str:
        # The SDK builds a command without validation, so any field may be missing.
        fields = {each: value for each in FIELDS.get(name, ()) if (value := getattr(command, each, None)) is not None}
        lines = fields.pop("view_range", [])
        if not isinstance(lines, list | tuple) or not all(isinstance(line, int) for line in lines):
            raise ToolError("view_range: must be a list of two line numbers")
        if len(lines) == 2:
            fields["first_line"], fields["last_line"] = lines
        try:
            return run_file_command(self.store, name, **self.owners, **fields)
        except Unavailable as error:
            logger.warning("The memory tool cannot reach its store: %s", error)
            raise ToolError("Memory is unavailable for now. Go on without it.") from error
        except MemoryStoreError as error:
            if isinstance(error, Forbidden) or error.field in ("user", "agent"):  # not the model's mistake
                logger.warning("The memory tool was refused: %s", error)
            raise ToolError(str(error)) from error

    arun = async_twin(run)


def _known(input: object) -> object:
    if not isinstance(input, Mapping) or input.get("command") not in list(FIELDS):
        raise ToolError(f"command: must be one of {', '.join(FIELDS)}")
    return input


class MemoryTool(BetaAbstractMemoryTool):
    """For `tool_runner(tools=[...])`. A user has one set of files for each agent, and one for none."""

    def __init__(
        self,
        store: MemoryStore,
        *,
        user: Any = None,
        agent: str | None = None,
        cache_control: beta.BetaCacheControlEphemeralParam | None = None,
    ) -> None:
        super().__init__(cache_control=cache_control)
        self._files = _Files(store, user, agent)

    def call(self, input: object) -> Any:
        return super().call(_known(input))

    def view(self, command: beta.BetaMemoryTool20250818ViewCommand) -> str:
        return self._files.run("view", command)

    def create(self, command: beta.BetaMemoryTool20250818CreateCommand) -> str:
        return self._files.run("create", command)

    def str_replace(self, command: beta.BetaMemoryTool20250818StrReplaceCommand) -> str:
        return self._files.run("str_replace", command)

    def insert(self, command: beta.BetaMemoryTool20250818InsertCommand) -> str:
        return self._files.run("insert", command)

    def delete(self, command: beta.BetaMemoryTool20250818DeleteCommand) -> str:
        return self._files.run("delete", command)

    def rename(self, command: beta.BetaMemoryTool20250818RenameCommand) -> str:
        return self._files.run("rename", command)

    def clear_all_memory(self) -> str:
        return self._files.run("clear")


class AsyncMemoryTool(BetaAsyncAbstractMemoryTool):
    """`MemoryTool` for `AsyncAnthropic`."""

    def __init__(
        self,
        store: MemoryStore,
        *,
        user: Any = None,
        agent: str | None = None,
        cache_control: beta.BetaCacheControlEphemeralParam | None = None,
    ) -> None:
        super().__init__(cache_control=cache_control)
        self._files = _Files(store, user, agent)

    async def call(self, input: object) -> Any:
        return await super().call(_known(input))

    async def view(self, command: beta.BetaMemoryTool20250818ViewCommand) -> str:
        return await self._files.arun("view", command)

    async def create(self, command: beta.BetaMemoryTool20250818CreateCommand) -> str:
        return await self._files.arun("create", command)

    async def str_replace(self, command: beta.BetaMemoryTool20250818StrReplaceCommand) -> str:
        return await self._files.arun("str_replace", command)

    async def insert(self, command: beta.BetaMemoryTool20250818InsertCommand) -> str:
        return await self._files.arun("insert", command)

    async def delete(self, command: beta.BetaMemoryTool20250818DeleteCommand) -> str:
        return await self._files.arun("delete", command)

    async def rename(self, command: beta.BetaMemoryTool20250818RenameCommand) -> str:
        return await self._files.arun("rename", command)

    async def clear_all_memory(self) -> str:
        return await self._files.arun("clear")
