"""The files of Anthropic's memory tool."""

from memory.api.base import Endpoints, endpoint
from memory.inputs.memory_files import FileCommand, FileView
from memory.services import memory_files
from memory.services.memory_files import FileReply


class MemoryFileViewSet(Endpoints):
    tag = "docs"
    open_to_users = True

    @endpoint(query=FileView, reply=FileReply)
    def view(self, query: FileView) -> FileReply:
        """A file or a folder of Anthropic's memory tool, as the model is shown it."""
        return memory_files.view(self.developer_id, query)

    @endpoint(body=FileCommand, reply=FileReply)
    def run(self, body: FileCommand) -> FileReply:
        """Any other command of Anthropic's memory tool. `clear` deletes all the files."""
        return memory_files.run(self.developer_id, body)
