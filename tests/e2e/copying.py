"""Reading one file with `lariat copy`, under the cap on memory."""

from memory import capped


def copy_file(lariat, name, content, *arguments, status=0):
    """Gives the run, with its `rows` and its `errors`."""
    done = lariat(
        *("copy", lariat.write(name, content), "-", "--errors", "errors", *arguments),
        status=status,
        preexec_fn=capped(lariat),
    )
    errors = lariat.folder / "errors"
    done.rows = lariat.objects(done.stdout)
    done.errors = lariat.objects(errors.read_bytes()) if errors.exists() else []
    return done
