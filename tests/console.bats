# How the console's files are served. tests/system/console.bats drives the page in a browser.
load helpers

# header NAME: its value in the last reply that serve got.
header() {
    sed -nE "s/^$1: (.*)\r$/\1/ip" "$WORK/headers"
}

serve() {
    request GET "$1" -D "$WORK/headers" -o "$WORK/body" --path-as-is
}

@test "each file is served whole, with its type and the strict policy, and needs no token" {
    local -A types=([html]=text/html [js]=text/javascript [css]=text/css [svg]=image/svg+xml)
    add_tenant acme
    start_with_tenants
    for file in "$ROOT"/gateway/console/*; do
        serve "/console/${file##*/}"
        expect_status 200
        cmp "$file" "$WORK/body"
        expect_equal "$(header Content-Type | cut -d';' -f1)" "${types[${file##*.}]}"
        expect_equal "$(header X-Content-Type-Options)" nosniff
        policy=$(header Content-Security-Policy)
        [[ $policy == "default-src 'none'; script-src 'self';"*"frame-ancestors 'none'; require-trusted-types-for 'script'" ]]
        [[ $policy != *unsafe* ]]
    done
    for path in /console /console/; do
        serve $path
        cmp "$ROOT/gateway/console/index.html" "$WORK/body"
    done
}

@test "every file that the page names is there" {
    start_service --profile local_minimal
    names=$(grep -ohE '"(/console|\.)/[^"]+"' "$ROOT"/gateway/console/* | sed -E 's|.*/||; s/"//' | sort -u)
    expect_equal "$names" "$(find "$ROOT/gateway/console" -type f ! -name index.html -printf '%f\n' | sort)"
    for name in $names; do
        serve "/console/$name"
        expect_status 200
    done
}

@test "other names are not found, and the files take only GET" {
    start_service --profile local_minimal
    for name in nothing.js main MAIN.JS main.js/more .. ../main.c ..%2Fmain.c console%2Fmain.js; do
        request GET "/console/$name" --path-as-is
        expect_refusal 404 NOT_FOUND
    done
    post /console '{}'
    expect_refusal 405 METHOD_NOT_ALLOWED
}
