"""pyarrow and DuckDB, as other programs that read and write Parquet.

They run in a process of their own, because conda-forge's pyarrow needs its own Python and a newer
C++ library than pytest may have loaded. Run as a program, this file is that process.
"""

import contextlib
import ctypes
import fcntl
import os
import pickle
import stat
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def install(build):
    """The build folders share one copy, unless the source is read-only."""
    is_writable = ROOT.stat().st_mode & stat.S_IWUSR and os.access(ROOT, os.W_OK)
    folder, script = (ROOT / "build" if is_writable else build), ROOT / "build-aux/pyarrow"
    with script.open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        subprocess.run([script, folder / "pyarrow"], check=True)
    return folder / "pyarrow/bin/python"


class Peers:
    def __init__(self, process):
        self.process = process

    def arrow(self, expression, **names):
        """Evaluates Python in which `pa` is pyarrow and `pq` is pyarrow.parquet."""
        pickle.dump((expression, names), self.process.stdin)
        self.process.stdin.flush()
        result, error = pickle.load(self.process.stdout)
        assert error is None, error
        return result

    def write(self, path, columns, **options):
        """Each column is a name, an expression for its type, and its values."""
        self.arrow("write(path, columns, options)", path=path, columns=columns, options=options)
        return path

    def read(self, path):
        """Gives columns in the same form, with their types as pyarrow prints them."""
        return self.arrow("read(path)", path=path)

    def duckdb(self, sql):
        """Gives the rows of a result whose columns are all VARCHAR."""
        return self.arrow("duckdb(sql)", sql=sql)


@contextlib.contextmanager
def running_peers(build):
    command = [install(build), "-I", "-B", __file__, build / "duckdb/libduckdb.so"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield Peers(process)


class Duckdb:
    def __init__(self, path):
        self.library = library = ctypes.CDLL(path)
        library.duckdb_result_error.restype = library.duckdb_value_varchar.restype = ctypes.c_char_p
        database, self.connection = ctypes.c_void_p(), ctypes.c_void_p()
        assert library.duckdb_open(None, ctypes.byref(database)) == 0
        assert library.duckdb_connect(database, ctypes.byref(self.connection)) == 0
        self("SET autoinstall_known_extensions = false; SET TimeZone = 'UTC'")

    def __call__(self, sql):
        library, result = self.library, ctypes.create_string_buffer(64)
        if library.duckdb_query(self.connection, sql.encode(), result) != 0:
            raise RuntimeError(library.duckdb_result_error(result))

        def text(column, row):
            found = library.duckdb_value_varchar(result, *map(ctypes.c_uint64, (column, row)))
            return None if found is None else found.decode()

        columns, rows = library.duckdb_column_count(result), library.duckdb_row_count(result)
        found = [[text(column, row) for column in range(columns)] for row in range(rows)]
        library.duckdb_destroy_result(result)
        return found


def serve():
    import pyarrow as pa
    import pyarrow.parquet as pq

    def write(path, columns, options):
        arrays = [pa.array(values, eval(kind, {"pa": pa})) for _, kind, values in columns]
        table = pa.Table.from_arrays(arrays, [name for name, _, _ in columns])
        pq.write_table(table, path, **options)

    def read(path):
        table = pq.ParquetFile(path).read()
        table.validate(full=True)
        pairs = zip(table.schema, table.columns, strict=True)
        return [(field.name, str(field.type), column.to_pylist()) for field, column in pairs]

    known = {"pa": pa, "pq": pq, "write": write, "read": read, "duckdb": Duckdb(sys.argv[1])}
    while sys.stdin.buffer.peek():
        expression, names = pickle.load(sys.stdin.buffer)
        try:
            reply = eval(expression, known | names), None
        except Exception as error:
            reply = None, repr(error)
        pickle.dump(reply, sys.stdout.buffer)
        sys.stdout.flush()


if __name__ == "__main__":
    serve()
