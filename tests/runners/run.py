"""Runs the example as an inline program: run.py up|preview|destroy STACK, in its folder."""

import json
import runpy
import sys

from pulumi import automation


def program():
    runpy.run_path("__main__.py")


operation, stack_name = sys.argv[1:]
stack = automation.select_stack(
    stack_name,
    project_name="minikube-python",
    program=program,
    opts=automation.LocalWorkspaceOptions(work_dir="."),
)
result = getattr(stack, operation)()
print(json.dumps(result.change_summary if operation == "preview" else result.summary.resource_changes))
