# The console in headless Chromium. The steps are in console/scenarios.py. After each scenario, it also checks that
# the page broke no rule of its content security policy, asked nothing of another site and left no token about.
load ../helpers

setup_file() {
    "$ROOT/scripts/install-packages" chromium chromium-driver fonts-dejavu-core
}

drive() {
    python3 -B "$BATS_TEST_DIRNAME/console/scenarios.py" "$1" "$URL" "$WORK" 3>&-
    assert_no_trouble
}

drive_tokenless() {
    start_service --profile sandbox_network_restricted
    drive "$1"
}

drive_with_tenants() {
    add_tenant acme "{\"allow_hosts\": [${LISTED:+\"$LISTED\"}], \"quota\": {\"storage_bytes\": 3145728}}"
    add_tenant minimal '{"profile": "local_minimal"}'
    start_with_tenants
    drive "$1"
}

@test "the example runs, and the graph shows its path, times and values" {
    drive_tokenless example
}

@test "the path follows compact branches, retries, handlers and modules" {
    drive_tokenless paths
}

@test "a compile error takes the cursor to its place, and a bad frame is not sent" {
    drive_tokenless compile_error
}

@test "a refusal by policy and a call denied at run time are explained" {
    start_mock LISTED
    start_mock UNLISTED
    export LISTED UNLISTED
    drive_with_tenants denials
    expect_equal "$(seen LISTED length)" 1
    [[ ! -s $WORK/UNLISTED.requests ]]
}

@test "markup in a result, an error or a job stays text" {
    drive_with_tenants markup
}

@test "a wrong token is refused, and signing out or reloading forgets the right one" {
    drive_with_tenants tokens
}

@test "a tenant with one run a second gets both its result and its graph" {
    add_tenant slow '{"quota": {"runs_per_second": 1}}'
    drive_with_tenants tight_quota
}

@test "jobs are listed, opened and cancelled, and usage is shown" {
    drive_with_tenants jobs_and_usage
}

@test "the keyboard is enough, and every control has a name" {
    drive_with_tenants keyboard
}

@test "long integers, floats and the order of keys are kept" {
    drive_tokenless exact_values
}

@test "seeded random values pass through the page's JSON reader unchanged" {
    drive_tokenless any_json
}

@test "2,000 steps and a result of 5 MB make a page of bounded size" {
    drive_tokenless large
}

@test "the page has a dark scheme, and fits a narrow window" {
    drive_tokenless narrow_and_dark
}
