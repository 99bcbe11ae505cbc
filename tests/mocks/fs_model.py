"""fs_model.py SEED: random fs calls, as lines for `calls`, with what a plain model of a tree says of each."""
import json
import posixpath
import random
import sys

random.seed(sys.argv[1])
tree = {".": None}  # A folder is None.


def expected(verb, path, text):
    parts = path.split("/")
    above = ["/".join(parts[:end]) for end in range(1, len(parts))]
    if path.startswith("/") or parts[0] == "..":
        return "!! escapes"
    if verb == "EXISTS":
        return "=> " + json.dumps(path in tree)
    if any(tree.get(folder) is not None for folder in above):
        return "!! not a folder"
    if verb == "READ":
        return "!! fs read" if tree.get(path) is None else "=> " + json.dumps(tree[path])
    if verb == "WRITE":
        if tree.get(path, "") is None:
            return "!! Is a directory"
        tree.update(dict.fromkeys(above), **{path: text})
    elif path == "." or any(name.startswith(path + "/") for name in tree):
        return "!! fs delete"
    else:
        tree.pop(path, None)
    return '=> "*"'


for _ in range(200):
    verb = random.choice(["WRITE", "READ", "EXISTS", "DELETE"])
    path = "/".join(random.choices(["a", "b", "...", "..", ".", ""], [4, 4, 1, 2, 1, 1], k=random.randint(1, 4)))
    text = "x" * random.randrange(50)
    print(f"fs.{verb}", json.dumps([path, text]), expected(verb, posixpath.normpath(path), text))
print(sum(4096 + len(text or "") for text in tree.values()) - 4096, file=sys.stderr)
