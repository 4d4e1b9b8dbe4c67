"""liblariat for Python. LARIAT_LIBRARY names the library's file if the loader would not find it."""

from __future__ import annotations

import ctypes
import functools
import json
import os
import weakref
from collections.abc import Callable, Iterable, Sequence
from ctypes import CFUNCTYPE, POINTER, c_bool, c_char_p, c_int, c_size_t, c_void_p
from dataclasses import dataclass, field, fields
from typing import Any

Options = Iterable[tuple[str, str]]


class Error(Exception):
    """A program, an option or an input as a whole was refused."""


class BadInput(Error):
    """The input as a whole cannot be read."""


@dataclass(frozen=True)
class Rejection:
    """`record` is 0 for a row that failed after an operator, and `input` is then that row."""

    record: int
    code: int
    line: int | None
    directive: str | None
    message: str
    input: bytes
    stage: str | None = None


@dataclass
class Output:
    """Each row is a JSON object. `records` and `outputs` say where each is from and for."""

    rows: list[bytes] = field(default_factory=list)
    rejections: list[Rejection] = field(default_factory=list)
    records: list[int] = field(default_factory=list, repr=False, compare=False)
    outputs: list[int] = field(default_factory=list, repr=False, compare=False)


@dataclass(frozen=True)
class Counts:
    read: int
    emitted: int
    filtered: int
    rejected: int
    rows: int
    rejected_rows: int


Receiver = Callable[[Output], object]


# These are the first members of the structs in lariat.h.
class _Rows(ctypes.Structure):
    _fields_ = [
        ("bytes", c_void_p),
        ("size", c_size_t),
        ("count", c_size_t),
        ("ends", c_void_p),
        ("records", POINTER(ctypes.c_uint64)),
        ("output", c_size_t),
    ]


class _Rejection(ctypes.Structure):
    _fields_ = [
        ("record", ctypes.c_uint64),
        ("code", ctypes.c_int32),
        ("line", ctypes.c_uint32),
        ("directive", c_char_p),
        ("message", c_char_p),
        ("input", c_void_p),
        ("input_size", c_size_t),
        ("json", c_void_p),
        ("json_size", c_size_t),
        ("stage", c_char_p),
    ]


_BAD_USAGE, _BAD_INPUT = 2, 4
_Receiver = CFUNCTYPE(c_bool, c_void_p, c_void_p)
_NEW_RUNNER = _Receiver, _Receiver, c_void_p, POINTER(c_void_p)

# Each function's result, then its parameters.
_PROTOTYPES: dict[str, list[Any]] = {
    "program_new": [c_void_p],
    "program_free": [None, c_void_p],
    "program_set": [c_int, c_void_p, c_char_p, c_char_p],
    "program_load": [c_int, c_void_p, c_char_p, c_char_p, c_size_t],
    "program_message": [c_char_p, c_void_p],
    "program_reads_header": [c_bool, c_void_p],
    "program_has_operators": [c_bool, c_void_p],
    "program_stretches": [c_char_p, c_void_p],
    "runner_new": [c_int, c_void_p, *_NEW_RUNNER],
    "runner_new_stretch": [c_int, c_void_p, c_size_t, *_NEW_RUNNER],
    "runner_counts": [POINTER(ctypes.c_uint64), c_void_p],
    "runner_free": [None, c_void_p],
    "runner_set": [c_int, c_void_p, c_char_p, c_char_p],
    "runner_push_bytes": [c_int, c_void_p, c_char_p, c_size_t],
    "runner_push_records": [c_int, c_void_p, POINTER(c_char_p), POINTER(c_size_t), c_size_t],
    "runner_end": [c_int, c_void_p],
    "runner_stop": [None, c_void_p],
    "runner_message": [c_char_p, c_void_p],
}


@functools.cache
def _library() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(os.environ.get("LARIAT_LIBRARY", "liblariat.so.0"))
    except OSError as cause:
        raise Error(f"{cause}; install lariat here, or set LARIAT_LIBRARY") from None
    for name, (result, *parameters) in _PROTOTYPES.items():
        function = getattr(library, f"lariat_{name}")
        function.restype = result
        function.argtypes = parameters
    return library


def _c_string(text: str) -> bytes:
    if "\0" in text:
        raise Error(f"{text!r} holds a NUL")
    return text.encode()


class Program:
    """Recipe text or a `.lbc`, loaded with the options of `lariat_program_set`."""

    def __init__(self, source: bytes, options: Options = (), name: str = "recipe") -> None:
        library = _library()
        self.handle: int = library.lariat_program_new()
        if not self.handle:
            raise MemoryError
        weakref.finalize(self, library.lariat_program_free, self.handle)
        for option, value in options:
            self._check(library.lariat_program_set(self.handle, *map(_c_string, (option, value))))
        self._check(library.lariat_program_load(self.handle, _c_string(name), source, len(source)))
        self.reads_header: bool = library.lariat_program_reads_header(self.handle)
        self.has_operators: bool = library.lariat_program_has_operators(self.handle)
        self.stretches: list[dict[str, Any]] = json.loads(
            library.lariat_program_stretches(self.handle) or "[]"
        )

    def _check(self, status: int) -> None:
        if status != 0:
            raise Error(_library().lariat_program_message(self.handle).decode(errors="replace"))


class _Inbox:
    """Takes what a runner delivers. ctypes would swallow an exception, so one is kept here."""

    def __init__(self, receiver: Receiver | None) -> None:
        self.receiver = receiver
        self.output = Output()
        self.failure: BaseException | None = None
        self.on_rows = _Receiver(functools.partial(self._receive, True))
        self.on_rejection = _Receiver(functools.partial(self._receive, False))

    def _receive(self, is_rows: bool, _user: int | None, address: int) -> bool:
        try:
            if is_rows:
                self._add_rows(_Rows.from_address(address))
            else:
                self._add_rejection(_Rejection.from_address(address))
            if self.receiver:
                piece, self.output = self.output, Output()
                self.receiver(piece)
        except BaseException as failure:
            self.failure = failure
        return self.failure is None

    def _add_rows(self, rows: _Rows) -> None:
        self.output.rows += ctypes.string_at(rows.bytes, rows.size).splitlines()
        self.output.records += rows.records[: rows.count]
        self.output.outputs += [rows.output] * rows.count

    def _add_rejection(self, given: _Rejection) -> None:
        rejection = Rejection(
            record=given.record,
            code=given.code,
            line=given.line or None,
            directive=given.directive and given.directive.decode(),
            message=given.message.decode(),
            input=ctypes.string_at(given.input, given.input_size),
            stage=given.stage and given.stage.decode(),
        )
        self.output.rejections.append(rejection)


def _free_runner(handle: c_void_p, _program: Program) -> None:
    """Holds the program, which must outlive the runner."""
    _library().lariat_runner_free(handle)


class Runner:
    """Runs a program, or one of its stretches, in one thread.

    The options are those of `lariat_runner_set`. A receiver is given the output in pieces as it is
    made, and a run then gives an empty one.
    """

    def __init__(
        self,
        program: Program,
        options: Options = (),
        receiver: Receiver | None = None,
        stretch: int | None = None,
    ) -> None:
        self._inbox = _Inbox(receiver)
        self._handle = c_void_p()
        rest = self._inbox.on_rows, self._inbox.on_rejection, None, self._handle
        if stretch is None:
            status = _library().lariat_runner_new(program.handle, *rest)
        else:
            status = _library().lariat_runner_new_stretch(program.handle, stretch, *rest)
        if status == _BAD_USAGE:
            raise Error("the program has no such stretch, or can only be run in stretches")
        if status != 0:
            raise MemoryError
        weakref.finalize(self, _free_runner, self._handle, program)
        for option, value in options:
            self.set(option, value)

    @property
    def counts(self) -> Counts:
        """Over all of the runner's inputs."""
        return Counts(*_library().lariat_runner_counts(self._handle)[: len(fields(Counts))])

    def set(self, option: str, value: str) -> None:
        self._take(_library().lariat_runner_set(self._handle, _c_string(option), _c_string(value)))

    def run_file(self, content: bytes) -> Output:
        """Runs one input: the bytes of a whole file."""
        _library().lariat_runner_push_bytes(self._handle, content, len(content))
        return self._take(_library().lariat_runner_end(self._handle))

    def run_records(self, records: Sequence[bytes]) -> Output:
        """Runs one input: records that are already apart."""
        count = len(records)
        starts = (c_char_p * count)(*records)
        sizes = (c_size_t * count)(*map(len, records))
        _library().lariat_runner_push_records(self._handle, starts, sizes, count)
        return self._take(_library().lariat_runner_end(self._handle))

    def stop(self) -> None:
        """From any thread, makes the run at hand, or else the next one, raise `Error`."""
        _library().lariat_runner_stop(self._handle)

    def _take(self, status: int) -> Output:
        output, failure = self._inbox.output, self._inbox.failure
        self._inbox.output, self._inbox.failure = Output(), None
        if failure:
            raise failure
        if status != 0:
            message = _library().lariat_runner_message(self._handle).decode()
            raise BadInput(message) if status == _BAD_INPUT else Error(message)
        return output
