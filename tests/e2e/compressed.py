"""gzip and zstd by their own tools, which fail on a file that is not whole."""

import subprocess

TOOLS = {"gz": "gzip", "zst": "zstd"}


def pack(extension, data):
    tool = TOOLS[extension.lower()]
    return subprocess.run([tool, "-c"], input=data, capture_output=True, check=True).stdout


def unpack(extension, data):
    tool = TOOLS[extension.lower()]
    return subprocess.run([tool, "-dc"], input=data, capture_output=True, check=True).stdout


def read_packed(path):
    return unpack(path.suffix[1:], path.read_bytes())
