"""seeds.py TARGET FOLDER: writes the target's first inputs, made from our examples, tests and docs."""

import hashlib
import json
import pathlib
import re
import sys

ROOT = pathlib.Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests/language"))
from cases import programs, request_for


def files(*patterns):
    return [path for pattern in patterns for path in sorted(ROOT.glob(pattern))]


def found(pattern, *patterns):
    return [match for path in files(*patterns) for match in re.findall(pattern, path.read_text("utf-8"), re.S | re.M)]


def own(target):
    """The inputs in inputs/TARGET.txt, between empty lines. A line of `--` ends a part."""
    text = (ROOT / f"tests/fuzz/inputs/{target}.txt").read_text("utf-8")
    return [seed.replace("\n--\n", "\f") for seed in text.strip("\n").split("\n\n")]


def lisp():
    fields = json.dumps({"repl": True, "context": {"x": [1, {"a": "b"}]}})
    for block in found(r"```clojure\n(.*?)```", "docs/*.md") + found(r"\A.*\Z", "tests/ptc/*.clj"):
        for program in re.split(r";(?:=>|!!) .*\n", block):
            yield f"{program}\f{fields}"
    for arguments in ("[3 1 2]", "str [3 1 2]", '"a b" "b"', "7 2", "{:a 1} :a 2"):
        names = found(r'\{\{"([^"]+)", ', "worker/ptc/**/*.c")
        yield from (f"({name} {arguments})\f{fields}" for name in names)


def components():
    app, shop = (path.read_text("utf-8") for path in files("examples/components/*.clj"))
    shops = [shop, *found(r"^SHOP='(.*?)'", "tests/components/helpers.bash")]
    example = re.sub(r'"path": "[^"]*"', '"source": SOURCE', files("examples/components/ptc.json")[0].read_text())
    mission = '{"components": [{"id": "shop", "source": SOURCE}], "data": {"a": 1}, "providers": ["echo"]}'
    manifest = " ".join(example.split())[:-1] + f', "missions": {{"reader": {mission}}}}}'
    digests = [f"sha256:{hashlib.sha256(source.encode()).hexdigest()}" for source in shops]
    override = {"target": {"environment": "workflow"}, "component_id": "shop", "source": shops[1]}
    override |= {"base_source_hash": digests[0], "source_hash": digests[1]}
    requests = [("run", "", '"entry": true'), ("run", "(shop/tax 1)", f'"override": {json.dumps(override)}')]
    requests += [("inspect", "", '"materialize": {"component_id": "shop", "source": SOURCE}')]
    for program in found(r"within '([^']*)'", "tests/components*.bats"):
        requests += [("run", program, '"repl": true'), ("inspect", program, '"mission": "reader"')]
    for role, program, more in requests:
        yield "\f".join([role, program, f'{{"manifest": {manifest}, {more}}}', "", app, shop, *reversed(shops)])
    for source in found(r"'(\(ns [^']*)'", "tests/components*.bats"):
        part = f'{{"id": "{re.findall("[a-z][a-z.]*", source + " a")[1]}", "source": SOURCE}}'
        fields = f'{{"manifest": {{"version": 1, "workflow": {{"components": [{part}]}}}}}}'
        yield "\f".join(["run", "(map export-meta (mapcat dir (dir)))", fields, "", source])


def ainl():
    paths = files("tests/language/cases/*", "docs/*.md", "examples/**/*.ainl", "tests/bench/workloads/*.ainl")
    texts = [text for path in paths + files("worker/modules/*/*") for _, text in programs(path)]
    texts += [text + "\n" for text in found(r"'((?:L1:|include |S )[^']*)'", "tests/*.bats")]
    for text in texts:
        request = request_for(text) if "# =>" in text or "# fails:" in text else {"code": text, "strict": False}
        code = re.sub(r"^# .*\n", "", request.pop("code"), flags=re.M)
        traced = {"trace": True, "trajectory": True, "record_calls": True}
        for action, more in (("run", traced), ("compare", {}), ("audit", {}), ("compile", {"graph": "mermaid"})):
            yield f"{action}\f{code}\f{json.dumps(request | more)}"


def data():
    documents = found(r"```json\n(.*?)```", "docs/*.md") + found(r"\A.*\Z", "examples/**/*.json", "profiles/*")
    for reader in ("json", "starved", "tenant"):
        yield from (f"{reader}\f{text}" for text in documents + found(r"'(\{\"[^']*\})'", "tests/*.bats"))
    for text in found(r"""['"`]((?:\([^\n'"`]*\) -> )?[\[{]+[\w-]* ?:\w[^\n'"`]*)""", "docs/*.md", "tests/*.bats"):
        yield f'signature\f{text}\f{{"total": 1.5, "a": [{{"b": null}}]}}'
    yield from (f"cron\f{text}\f1700000000" for text in found(r'\{"([^"\n]*)",', "tests/unit/cron.c"))
    yield "fields\f" + "\2\0\0\0\0\0\0\0ab" + "\7\0\0\0\0\0\0\0" + "\ftn"


def main(target, folder):
    makers = {"lisp": lisp, "components": components, "ainl": ainl, "data": data}
    for seed in [*makers.get(target, list)(), *own(target)]:
        content = seed.encode("utf-8", "replace")
        if len(content) <= 4096:
            pathlib.Path(folder, hashlib.sha1(content).hexdigest()).write_bytes(content)


main(*sys.argv[1:])
