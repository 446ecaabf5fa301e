"""The calls of Julep's platform, such as `store.tasks(agent_id).create(...)`."""

from memory import infos
from memory.contract.declarations import collection
from memory.contract.replies import Deleted, Items
from memory.julep import replies
from memory.julep.inputs import platform

PROJECTS = collection(
    "Project",
    "projects",
    "julep.services.projects.ProjectResource",
    fields=platform.ProjectFields,
    reply=infos.ProjectInfo,
    actions="list create",
    local_actions="retrieve partial_update destroy",
)

# Julep lists files and secrets as a bare array, which has no cursor. Those two routes are in `api/`.
FILES = collection(
    "File",
    "files",
    "julep.services.files.FileResource",
    fields=platform.FileFields,
    reply=replies.FileWithContent,
    actions="create retrieve destroy",
    local_actions="list partial_update",
    query=platform.FileQuery,
)
FILES.add(
    "content",
    "GET files/<id>/content",
    "julep.services.files.FileResource.read",
    reply="application/octet-stream",
    description="The bytes, as a download that a browser will not render.",
)

SECRETS = collection(
    "Secret",
    "secrets",
    "julep.services.secrets.SecretResource",
    fields=platform.SecretFields,
    reply=infos.SecretInfo,
    actions="create update destroy",
    local_actions="list retrieve partial_update",
)
SECRETS.add("reveal", "GET secrets/<name>", "julep.services.secrets.SecretResource.reveal", over_http=False)

USAGE = collection(
    "Usage",
    "usage",
    "julep.services.usage.UsageResource",
    fields=platform.UsageFields,
    reply=infos.UsageInfo,
    actions="list create",
    local_actions="retrieve",
)
USAGE.add("monthly", "GET usage/monthly", "julep.services.usage.UsageResource.monthly", reply=Items[infos.MonthlyUsage])

TOOLS = collection(
    "Tool",
    "agents/<parent_id>/tools",
    "julep.services.tasks.ToolResource",
    fields=platform.ToolFields,
    reply=infos.ToolInfo,
    actions="list create retrieve update partial_update",
    tag="tools",
)
TOOLS.add("destroy", "DELETE agents/<parent_id>/tools/<id>", "julep.services.tasks.ToolResource.delete", reply=Deleted)

TASKS = collection(
    "Task",
    "agents/<parent_id>/tasks",
    "julep.services.tasks.TaskResource",
    fields=platform.TaskFields,
    reply=replies.TaskWithWorkflows,
    actions="list create upsert retrieve destroy",
    item_path="tasks",
    tag="tasks",
)

EXECUTIONS = collection(
    "Execution",
    "tasks/<parent_id>/executions",
    "julep.services.executions.ExecutionResource",
    fields=platform.ExecutionFields,
    reply=infos.ExecutionInfo,
    actions="list create retrieve destroy",
    item_path="executions",
    tag="executions",
)
EXECUTIONS.add(
    "change_status",
    "PUT executions/<id>",
    "julep.services.executions.ExecutionResource.change_status",
    body=platform.StatusChange,
    reply=type(None),
    description="Stores a `cancelled` or a `resume` transition.",
)

TRANSITIONS = collection(
    "Transition",
    "executions/<parent_id>/transitions",
    "julep.services.executions.TransitionResource",
    fields=platform.TransitionFields,
    reply=replies.TransitionInfo,
    actions="list create retrieve",
    query=platform.TransitionQuery,
    tag="executions",
)

RELATIONS = collection(
    "Relation",
    "sessions/<parent_id>/relations",
    "julep.services.relations.RelationResource",
    fields=platform.RelationFields,
    reply=infos.RelationInfo,
    actions="list create destroy",
    local_actions="retrieve",
    tag="sessions",
)
