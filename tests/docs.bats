# The docs point at things that exist.
load helpers

@test "every test that the threat model names exists" {
    local file name count=0
    # shellcheck disable=SC2016 # The backquotes are Markdown's.
    while IFS=: read -r file name; do
        grep -qF "@test \"$name" "$ROOT/tests/$file" || { echo "missing: $file: $name" && return 1; }
        count=$((count + 1))
    done < <(sed -nE 's/.*\| `([a-z_/]+\.bats)`: (.*) \|$/\1:\2/p' "$ROOT/docs/threat-model.md")
    ((count > 25))
}

@test "every link leads to a page, and to a heading of it" {
    python3 - "$ROOT" <<'PYTHON'
import pathlib, re, sys
root, broken = pathlib.Path(sys.argv[1]), []
for page in [*root.glob("*.md"), *root.glob("docs/*.md")]:
    prose = re.sub(r"```.*?```|`[^`\n]*`", "code", page.read_text(), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor and target.exists() else []
        if not target.exists() or anchor and anchor not in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]:
            broken.append(f"{page.name}: {path}#{anchor}")
assert not broken, broken
PYTHON
}
