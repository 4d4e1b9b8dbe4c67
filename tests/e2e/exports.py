"""Building Data Fusion exports, and running them on files of JSON objects."""

import itertools
import json

EXPORT = "p.json"


def record(name="row", /, **fields):
    """A schema as an object. A type that ends in `?` is nullable."""

    def spelt(kind):
        return [kind[:-1], "null"] if isinstance(kind, str) and kind.endswith("?") else kind

    listed = [{"name": field, "type": spelt(kind)} for field, kind in fields.items()]
    return {"type": "record", "name": name, "fields": listed}


def schema(name="row", /, **fields):
    """The same as the text that a property holds."""
    return json.dumps(record(name, **fields))


def stage(name, plugin, kind="transform", /, **properties):
    """A `_` in a property's name stands for `-`."""
    properties = {key.replace("_", "-"): value for key, value in properties.items()}
    return {"name": name, "plugin": {"name": plugin, "type": kind, "properties": properties}}


def wrangler(directives, name="W", **properties):
    return stage(name, "Wrangler", directives=directives, **properties)


def json_source(lariat, name, rows, row_schema=None):
    """Writes the rows to NAME.jsonl, and gives the stage that reads them."""
    path = lariat.write(f"{name}.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    typed = {"schema": row_schema} if row_schema else {}
    return stage(name, "File", "batchsource", path=path.name, format="json", **typed)


def json_sink(name="Out"):
    return stage(name, "File", "batchsink", path=name, format="json")


def port(splitter, name):
    """Stands for the stage in a chain, so that the connection from it names the port."""
    return splitter | {"port": name}


def branch(condition, outcome):
    """The same for a condition's true or false connection."""
    return condition | {"condition": outcome}


def export(lariat, *chains, **config):
    """Writes the export in which each stage of each chain feeds the next.

    The stages are listed backwards, since their order in an export means nothing.
    """
    marks = ("port", "condition")
    stages = {
        each["name"]: {key: value for key, value in each.items() if key not in marks}
        for chain in chains
        for each in chain
    }
    connections = [
        {"from": a["name"], "to": b["name"]} | {key: a[key] for key in marks if key in a}
        for chain in chains
        for a, b in itertools.pairwise(chain)
    ]
    config |= {"stages": list(stages.values())[::-1], "connections": connections}
    return lariat.write(EXPORT, json.dumps({"config": config}, indent=2))


def stored(lariat, name="Out"):
    """The rows that a json_sink has written."""
    return lariat.objects((lariat.folder / name / "part-r-00000.json").read_bytes())


def run_stage(lariat, subject, rows, row_schema=None, *arguments):
    """Runs one stage between a source and a sink. Gives its rows and the error records."""
    export(lariat, [json_source(lariat, "In", rows, row_schema), subject, json_sink()])
    lariat("run", EXPORT, "--errors", "errors.jsonl", *arguments)
    return stored(lariat), lariat.objects((lariat.folder / "errors.jsonl").read_bytes())


def refusal(lariat, subject, row_schema=None):
    """What `compile` says when it refuses that stage."""
    export(lariat, [json_source(lariat, "In", [], row_schema), subject, json_sink()])
    return lariat("compile", EXPORT, status=1).err
