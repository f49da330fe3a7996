"""What CPython does with a program."""

import json
import shutil
import sys
from pathlib import Path

from nilpy_fuzz.execution.launcher import Finished, Launcher, Limits
from nilpy_fuzz.source.files import MAIN, Files, module_name
from nilpy_fuzz.source.guard import ReachesOutside, require_contained
from nilpy_fuzz.source.names import identifiers
from nilpy_fuzz.source.program import parse
from nilpy_fuzz.source.subject import Note, Subject

_LIMITS = Limits(cpu=10)
_LIMIT_MESSAGES = {"output": "it prints more than the limit of 1 MB"}
_MAIN_FILE = "nilpy-fuzz-program.py"
_SITE_BUILTINS = frozenset({"exit", "quit"})
_HASH_SEEDS = "123"
_COMPILE = "import sys; compile(open(sys.argv[1], 'rb').read(), '', 'exec')"


class Invalid(Exception):
    """CPython fails the program, so it says nothing about the target."""

    def __init__(self, reason: str, line: int = 0) -> None:
        super().__init__(reason)
        self.line = line
        """Where the observed file raised, if that is known."""


class SyntaxTooNew(Invalid):
    """The oracle reads the program, and the older Python that runs nilpy-fuzz cannot."""


def _require_success(finished: Finished, line: int = 0) -> Finished:
    if finished.limit:
        raise Invalid(_LIMIT_MESSAGES.get(finished.limit, "it does not end in time under CPython"))
    if finished.status:
        reason = finished.stderr.strip().rpartition("\n")[2] or f"exit code {finished.status}"
        raise Invalid(f"CPython fails it: {reason}", line)
    return finished


def _as_py(path: str) -> str:
    """pxx also imports `.npy` files, which CPython finds only under its own suffix."""
    return path.rpartition(".")[0] + ".py" if path else _MAIN_FILE


class Oracle:
    def __init__(self, launcher: Launcher, *, allow_io: bool) -> None:
        self._launcher = launcher
        self._allow_io = allow_io
        self._folder = launcher.scratch / "oracle"
        self._is_littered = True

    def _write(self, files: Files) -> Path:
        if self._is_littered:
            shutil.rmtree(self._folder, ignore_errors=True)
            self._folder.mkdir()
        self._is_littered = bool(files.modules) or self._allow_io
        modules = {_as_py(path): text for path, text in files.modules.items()}
        try:
            Files(files.main, modules).write(self._folder / _MAIN_FILE)
        except (SyntaxError, UnicodeError) as error:
            raise Invalid(f"it does not suit its coding line: {error}") from error
        return self._folder / _MAIN_FILE

    def _admit(self, files: Files, *, asks_oracle: bool = False) -> Path:
        """Every program passes through here before anything runs it."""
        for path, text in files.texts.items():
            try:
                parse(text)
            except SyntaxError as error:
                where = f" on line {error.lineno}" if error.lineno else ""
                where += f" of {path}" if path else ""
                if asks_oracle and error.lineno and self._oracle_compiles(text):
                    ours = "Python {}.{}".format(*sys.version_info)
                    raise SyntaxTooNew(
                        f"nilpy-fuzz runs on {ours}, which cannot read the newer syntax{where}; "
                        f"install it under {self._launcher.version}"
                    ) from error
                raise Invalid(f"CPython cannot compile it: {error.msg}{where}") from error
        if not self._allow_io:
            require_contained(files)
        return self._write(files)

    def _oracle_compiles(self, text: str) -> bool:
        command = [self._launcher.python, "-IS", "-c", _COMPILE, str(self._write(Files(text)))]
        return self._launcher.run(command, _LIMITS).succeeded

    def observe(self, files: Files | str, path: str = MAIN, limits: Limits = _LIMITS) -> Subject:
        """The quick way, in a fork of a warm CPython. Raises Invalid or ReachesOutside."""
        files = Files(files) if isinstance(files, str) else files
        skipped: list[str] = []
        script = {
            "main": str(self._admit(files)),
            "observed": str(self._folder / _as_py(path)),
            "modules": [module_name(each).partition(".")[0] for each in files.modules],
            "skipped": skipped,
        }
        values: dict[str, list[Note]] = {}
        while True:
            finished = self._launcher.interpret(script, limits)
            notes = json.loads(finished.notes) if finished.notes and not finished.limit else {}
            _require_success(finished, notes.get("failed_at", 0))
            values |= notes.get("values", {})
            if not notes.get("hot"):
                break
            skipped += notes["hot"]
        return Subject(
            files,
            path,
            parse(files.texts[path]),
            finished.stdout,
            finished.cpu,
            finished.seconds,
            values,
            notes.get("printed_by", []),
            frozenset(notes.get("caught", ())),
        )

    def try_observe(
        self, files: Files | str, path: str = MAIN, limits: Limits = _LIMITS
    ) -> Subject | None:
        try:
            return self.observe(files, path, limits)
        except (Invalid, ReachesOutside):
            return None

    @staticmethod
    def limits_for_edits(subject: Subject) -> Limits:
        """How long a program made from this one may run before it counts as endless."""
        return Limits(cpu=0.1 + 5 * subject.cpu, waiting=2 * subject.seconds)

    def edit(self, subject: Subject, source: str) -> Subject | None:
        """The program with this text for its observed file, if CPython still runs it."""
        files = subject.files.changed({subject.path: source})
        return self.try_observe(files, subject.path, self.limits_for_edits(subject))

    def certify(self, files: Files | str) -> Subject:
        """The sure way: the untouched files, in fresh CPythons that must agree with each other."""
        files = Files(files) if isinstance(files, str) else files
        main = self._admit(files, asks_oracle=True)
        command = [self._launcher.python, "-B", "-s", "-W", "ignore", str(main)]
        # Loading `site` doubles the time that Python takes to start.
        if not any(_SITE_BUILTINS & identifiers(parse(text)) for text in files.texts.values()):
            command.insert(1, "-S")
        runs = [
            _require_success(self._launcher.run(command, _LIMITS, env={"PYTHONHASHSEED": seed}))
            for seed in _HASH_SEEDS
        ]
        if len({each.stdout for each in runs}) > 1:
            raise Invalid("it gives different output on two runs under CPython")
        expected, cpu, seconds = runs[0].stdout, runs[0].cpu, runs[0].seconds
        # Whether it is valid is settled, even if it does not bear being observed.
        subject = self.try_observe(files, MAIN, Limits(cpu=1 + 3 * cpu, waiting=2 * seconds))
        subject = subject or Subject(files, MAIN, parse(files.main), expected, cpu, seconds)
        subject.expected = expected
        return subject
