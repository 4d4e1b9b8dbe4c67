"""What one transform does with rows that go wrong, and what lint says of it."""

import json

from exports import EXPORT, export, json_sink, json_source, stage, stored


def failure(lariat, subject, rows, row_schema):
    """The message of the error record with which the stage stops a run."""
    export(lariat, [json_source(lariat, "In", rows, row_schema), subject, json_sink()])
    done = lariat("run", EXPORT, status=3)
    error, ending = done.err.splitlines()
    assert "stopped" in ending
    return json.loads(error)["message"]


def collected(lariat, subject, rows, row_schema):
    """Gives the stage's rows, and those that an ErrorCollector gets, each with its `code`."""
    collector = stage("Errors", "ErrorCollector", "errortransform", codeField="code")
    export(
        lariat,
        [json_source(lariat, "In", rows, row_schema), subject, json_sink()],
        [subject, collector, json_sink("Bad")],
    )
    lariat("run", EXPORT, "--errors", "errors.jsonl")
    return stored(lariat), stored(lariat, "Bad")


def warnings(lariat, subject, row_schema):
    export(lariat, [json_source(lariat, "In", [], row_schema), subject, json_sink()])
    done = lariat("lint", EXPORT, status=None)
    return done.out + done.err
