"""Finding the tasks that an argument of reset chooses, where the environment lists none."""

from collections.abc import Collection
from contextlib import closing

from longgame.audit.budget import Budget
from longgame.audit.checks.replays import lasting
from longgame.audit.session import Session
from longgame.audit.targets import Target
from longgame.envs.task_arguments import candidates, task_with
from longgame.envs.vocabulary import CODE

MOST_TASKS = 4


def tasks_of(target: Target, budget: Budget, given: Collection[str]) -> list[str]:
    """Its default, if that starts, and those that open in other ways. It sets `target.task`."""
    default, found, compared = target.task, dict[str, str](), list[str]()

    def opening(task: str) -> str:
        target.task = task
        with closing(Session(target, budget)) as session:
            begun = session.begin(1)
        return "" if begun.is_broken else str(lasting(begun.last))

    with budget.share(1):
        with closing(Session(target, budget)) as session:
            env = session.open()
            options = candidates(dict(env.reset_fields), words := target.vocabulary(env))
        options = {name: each for name, each in options.items() if name not in given}
        if options and (first := opening(default)) == opening(default):
            found[first] = default
            for name, listed in options.items():
                unknown = opening(task_with(name, "zqxj"))
                for value in listed:
                    seen = opening(task := task_with(name, value))
                    # An opening may only repeat the name that it was given.
                    if seen not in (unknown, unknown.replace("zqxj", str(value))):
                        found.setdefault(seen, task)
                    # Tasks may open alike, and differ in how they are graded.
                    is_other = seen and value != env.reset_fields.get(name, {}).get("default")
                    compared += [task] * bool(is_other and value in words.get((CODE, name), ()))
    tasks = [task for seen, task in found.items() if seen]
    tasks += compared * (len(tasks) == 1)
    return tasks[:1] + tasks[1:][:-MOST_TASKS:-1][::-1] or [default]
