"""The Python API. `memory.connect()` returns a `MemoryStore`."""

from memory import infos
from memory.client import resources
from memory.client.blocks import Blocks
from memory.client.reading import Reading
from memory.client.writing import Writing
from memory.models import Agent, Execution, Session, Task
from memory.services import accounts, directory, executions, files, jobs, relations, tasks
from memory.types import Id

__all__ = ["MemoryStore"]


class MemoryStore(Writing, Reading, Blocks):
    """One developer's memory. Every method that reaches the database has an async twin, with an `a` in front."""

    @property
    def users(self) -> resources.Collection[infos.UserInfo]:
        return resources.Collection(self, directory.Users)

    @property
    def agents(self) -> resources.Collection[infos.AgentInfo]:
        return resources.Collection(self, directory.Agents)

    @property
    def sessions(self) -> resources.Collection[infos.SessionInfo]:
        return resources.Collection(self, directory.Sessions)

    @property
    def projects(self) -> resources.Collection[infos.ProjectInfo]:
        return resources.Collection(self, directory.Projects)

    @property
    def files(self) -> resources.Files:
        return resources.Files(self, files.Files)

    @property
    def secrets(self) -> resources.Secrets:
        return resources.Secrets(self, accounts.Secrets)

    @property
    def usage(self) -> resources.Usage:
        return resources.Usage(self, accounts.UsageRecords)

    @property
    def jobs(self) -> resources.Jobs:
        return resources.Jobs(self, jobs.Jobs)

    def tools(self, agent_id: Id) -> resources.Collection[infos.ToolInfo]:
        return resources.Collection(self, tasks.Tools, Agent, agent_id)

    def tasks(self, agent_id: Id) -> resources.Versioned[infos.TaskInfo]:
        return resources.Versioned(self, tasks.Tasks, Agent, agent_id)

    def executions(self, task_id: Id) -> resources.Executions:
        return resources.Executions(self, executions.Executions, Task, task_id)

    def transitions(self, execution_id: Id) -> resources.Log[infos.TransitionInfo]:
        return resources.Log(self, executions.Transitions, Execution, execution_id)

    def relations(self, session_id: Id) -> resources.Removable[infos.RelationInfo]:
        return resources.Removable(self, relations.Relations, Session, session_id)
