"""Short ways to write a reply and to apply it."""

from greenroom.core.workspace.edits.reply import apply_reply


def fence(code, tag="python"):
    return f"```{tag}\n{code}\n```"


def search(old, new):
    return f"<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE"


def applied(reply, texts, shown=None, cut_off=False, **options):
    code = [path for path in texts if not path.startswith("test_")]
    return apply_reply(reply, texts, code if shown is None else shown, cut_off=cut_off, **options)


def merged(original, code, path="own.py", intro=""):
    """The file after a reply of one block."""
    tag = "python" if path.endswith(".py") else path.rpartition(".")[2]
    heading = intro if path.endswith(".py") else path
    return applied(f"{heading}\n{fence(code, tag)}", {path: original}).files.get(path, original)
