"""A snapshot with its test command, ready to be tried with changes."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from threading import Event as Flag

from ...errors import GreenroomError, InputError, cause_of
from ...phrases import phrase
from ...sandbox.commands.job import CommandJob
from ...sandbox.commands.sandbox import CommandSandbox
from ...sandbox.commands.scratch import Scratch, Scratches
from ...workspace.languages.tree import Tree
from ..screening.files import Changes
from .environment import find_environment
from .lending import Loan
from .scripts import full_script, setup_files
from .staging import Stage
from .trial import Trial, read_trial


class ProjectCommand:
    """Thread-safe."""

    def __init__(
        self,
        tree: Tree,
        command: str,
        sandbox: CommandSandbox,
        scratches: Scratches,
        for_agents: bool = False,
    ) -> None:
        """Of the user's ignored files, a copy `for_agents` gets only the installed environment."""
        self._for_agents = for_agents
        self.tree, self.command, self._sandbox, self._scratches = tree, command, sandbox, scratches
        self.paths = frozenset(tree.paths)
        self.script = full_script(tree, command)
        self.setup_files = setup_files(tree)
        self.environment = find_environment(tree, self.script)

    @cached_property
    def stage(self) -> Stage:
        return Stage(self.environment, Loan(self.environment, self._for_agents), self._sandbox)

    @contextmanager
    def staged(self, changed: Changes, command: str, seconds: float) -> Iterator[tuple[Scratch, CommandJob]]:
        """Lend a copy that holds the changes, and the job that runs the command in it."""
        try:
            stage, loan = self.stage, self.stage.loan
            if ignored := next(filter(loan.holds, changed), None):
                raise InputError(phrase("command.ignored_file_changed", path=ignored))
            key = self.tree.digest, self.environment.root, self.command, stage.fingerprint
            with self._scratches.borrow(self.tree.folder, key, loan.inside, stage.extras) as scratch:
                scratch.write(changed)
                yield scratch, stage.job(scratch, command, seconds)
        except OSError as error:
            raise GreenroomError(phrase("command.not_set_up", cause=cause_of(error))) from error

    def run(self, changed: Changes, seconds: float, cancel: Flag, variables: str = "") -> Trial:
        """Run the test command on the changes. `variables` are assignments, in the shell's syntax."""
        command = f"export {variables}; {self.command}" if variables else self.command
        with self.staged(changed, command, seconds) as (scratch, job):
            ending = self._sandbox.run(job, cancel)
            return read_trial(ending, scratch, self.tree.root.resolve(), self.paths, set(changed))
