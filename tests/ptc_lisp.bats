#!/usr/bin/env bats
# The PTC-Lisp language, its request and reply, and its limits, through POST /ptc/run.

load helpers
load ptc/helpers

setup_file() {
    WORK=$BATS_FILE_TMPDIR
    start_service --profile operator_full --enable-adapter ptc_runner
    export URL LOG WORK
}

teardown_file() {
    stop_all
}

teardown() {
    assert_no_trouble
}

ptc_script() {
    python3 -B "$ROOT/tests/ptc/$1.py" "$URL" "${@:2}"
}

# within BYTES PROGRAM: runs it with that much memory.
within() {
    lisp "$2" "{\"limits\": {\"max_memory_bytes\": $1}}"
}

@test "the language cases, and the manual's examples" {
    ptc_script cases "$ROOT"/tests/ptc/*.clj "$ROOT/docs/ptc-lisp.md"
}

@test "vectors and maps agree with Python, and old versions never change" {
    ptc_script properties vectors
    ptc_script properties maps
}

@test "integers, dates, strings, sorting and JSON agree with Python" {
    for property in integers dates graphemes sorting json_text; do
        ptc_script properties "$property"
    done
}

@test "no builtin or form loses its worker, whatever it is given" {
    ptc_script properties fuzz
}

@test "a reply has the result, the prints and real figures" {
    lisp '(println "n" (count data/rows) ["a"]) {:ids (set data/rows) 7 :seven}' '{"context": {"rows": [2, 1, 2]}}'
    expect_result '{"ids": [1, 2], "7": "seven"}'
    expect '[.prints, .traces]' '[["n 3 [\"a\"]"], []]'
    lisp '(def kept (range 100000)) (count kept)'
    expect '.beam_metrics | .heap_bytes > 1600000 and .reductions > 100000 and .exec_time_ms > 0'
}

@test "an error has a kind, a place and a hint, and keeps the prints" {
    lisp $'(println "before")\r\n(defn half [n]\r\n\t(/ n "é" 0))\r\n(map half [1])'
    expect_fault type_error '/: expected a number, got "é"'
    expect '[.error.line, .error.column, .prints]' '[3, 2, ["before"]]'
    lisp '(fail {:why :empty})'
    expect_fault fail
    expect .error.value '{"why": "empty"}'
    lisp $'\xEF\xBB\xBF(+ 1 2)'
    expect_result 3
}

@test "doc prints from the table that runs the builtins" {
    lisp '(doc take) (doc "when") (doc nothing) (source take)'
    expect .prints '["(take n coll)\n  The first n items.",
        "(when test body...)\n  The body if the test is truthy, else nil.",
        "No documentation found for \"nothing\".", "No source available for \"take\"."]'
}

@test "a write that misses a string key is pointed out, once" {
    local advice='"the map'"'"'s key is the string \"a\", and a write takes the exact key: write \"a\", not :a"'
    lisp '(map #(dissoc % :a :b) [{"a" 1} {"a" 2}])'
    expect '[.result, .warnings]' "[[{\"a\": 1}, {\"a\": 2}], [{\"line\": 1, \"column\": 6, \"message\": $advice}]]"
    lisp $'(def row {"a" 1})\n(assoc row :a 2)'
    expect '[.error.line, .error.hint]' "[2, $advice]"
    lisp '(-> {:a nil "b" 1} (update :a (fnil inc 0)) (assoc :c 1 "b" 2) (dissoc :d :b "b"))'
    expect '[.ok, .warnings]' '[true, null]'
}

@test "a string over several lines is the same with CRLF, and a CR alone ends a comment" {
    lisp $'1 ; one\r2'
    expect_result 2
    lisp $'["a\r\nb" "c\\r\\n" (some? (re-find #"a\r\nb" "a\\nb"))]'
    expect_result '["a\nb", "c\r\n", true]'
}

@test "AINL's names for types are told the signature's" {
    lisp '{:n 1}' '{"signature": "{n :number}"}'
    expect_fault parse_error "write :float"
}

@test "a result that JSON cannot hold is refused" {
    for program in '(def x 1)' '[inc]' '(/ 1 0.0)' '{:a 1 "a" 2}' '{[1] 2}' '(reduce (fn [v _] [v]) 0 (range 2000))'; do
        lisp "$program"
        expect_fault type_error "in the result"
    done
}

@test "keys that start with _ never reach the program" {
    lisp '[data/_token data/user]' '{"context": {"_token": "x", "user": [{"_id": 1, "a_b": 2}]}}'
    expect_result '[null, [{"a_b": 2}]]'
}

@test "a signature checks the result, and one field takes a bare value" {
    lisp '(return {:order-count 2 :extra 1})' '{"signature": "(q :string) -> {order_count :float, note :string?}"}'
    expect_result '{"order-count": 2, "extra": 1}'
    lisp '(+ 1 2)' '{"signature": "{total :float}"}'
    expect_result '{"total": 3}'
    lisp '3' '{"signature": "{a :int, b :int}"}'
    expect_fault validation_error "return should be {a :int, b :int}"
    lisp '[{:id 1} (return [{:id 1} {:id 2.0} {}])]' '{"signature": "[{id :int}]"}'
    expect_fault validation_error "return.1.id should be int; return.2.id is missing"
    for signature in '' '{a :integer}' '{a :int b :int}' '{a-b :int, a_b :int}' '[:int]?' "$(printf '[%.0s' {1..99})"; do
        lisp '(println 1)' "{\"signature\": \"$signature\"}"
        expect_fault parse_error signature
        expect .prints '[]'
    done
}

@test "a malformed request is refused" {
    for body in '' '[]' '{}' '{"lisp": 1}' '{"lisp": "1", "context": []}' '{"lisp": "1", "subagent_budget": -1}' \
        '{"lisp": "1", "history": [1]}' '{"lisp": "1", "limits": 3, "subagent_budget": 1}'; do
        post /ptc/run "$body"
        expect_fault bad_request
    done
}

@test "history carries definitions and results, but not prints" {
    lisp '(println "now") [x *1 *2 *3 inc]' \
        '{"repl": true, "history": ["0", "(def x 5) (println \"then\") 1", "(map #(return %) [2])", "3"]}'
    expect '[.printed, .result, .prints]' '["[5 3 2 1 #<fn inc>]", null, ["now"]]'
    lisp 1 '{"history": ["1", "(/ 1 0)"]}'
    expect_fault arithmetic_error
    expect .error.history_index 1
}

@test "long loops over constant data need constant memory" {
    within 1500000 '(loop [i 0 m {} q (range 40) s ""]
        (if (< i 20000)
          (recur (inc i) (dissoc (assoc m i (str i)) (- i 40)) (conj (rest q) [i]) (str (last q)))
          [(count m) (count q) s]))'
    expect_result '[40, 40, "[19998]"]'
    within 1500000 '(dotimes [i 200000] (def n i)) n'
    expect_result 199999
}

@test "a builtin collects its own garbage, and lists no more of a string than it needs" {
    local big='(bit-shift-left 1 100000)'
    within 2500000 "(def m (zipmap (range 3000) (range)))
        (def s (format \"%100000s\" 1))
        (conj (map count [(apply assoc {} (range 6000)) (apply conj #{} (range 3000)) (conj {:a 1} m) (apply dissoc m (keys m))
                          (take 2 s) (let [[a] s] a)])
              (= (apply + (repeat 300 $big)) (sum (repeat 300 $big))))"
    expect_result '[3000, 3000, 3001, 0, 2, 1, true]'
    expect '.beam_metrics.reductions < 3000000'
    within 4000000 '(re-find #"^(?:a|b)*$" (join (repeat 3000 "a"))) (count (range 190000))'
    expect_result 190000
}

@test "building and walking collections takes steps in proportion" {
    for program in '(count (reduce (fn [[v w m s] i] [(conj v i) (cons i w) (assoc m i i) (str s i)]) [[] [] {} ""] (range N)))' \
        '(loop [s (set (range N))] (when (seq s) (recur (disj s (dec (count s))))))' \
        '(let [s (join (repeat N "é"))] (doseq [i (range (count s) 0 -1)] (nth s i)))' \
        '(let [s (join (repeat N "é")) t (str s 1)] (dotimes [i N] [(count (nth s i)) (nth t i) (.substring s i (inc i))]))'; do
        local steps=()
        for n in 500 5000; do
            lisp "${program//N/$n}"
            expect .ok
            steps+=("$(jq .beam_metrics.reductions <<<"$BODY")")
        done
        ((steps[1] < 15 * steps[0]))
    done
}

@test "memory is bounded inside builtins" {
    local doubled='(reduce (fn [v _] [v v]) 1 (range 99))'
    within 2000000 '(count (combinations (range 12) 6))'
    expect_result 924
    for program in '(range 1e15)' '(combinations (range 60) 30)' "(flatten $doubled)" "(str $doubled)" "$doubled" \
        '(loop [s "x"] (recur (str s s)))' '(take-while some? (repeat 1))' '(format "%999999d%999999d%999999d" 1 2 3)'; do
        within 2000000 "$program"
        expect_fault memory_exceeded
    done
}

@test "time is bounded inside builtins" {
    local doubled='(reduce (fn [v _] [v v]) [] (range 99))'
    for program in '(loop [] (recur))' "(= $doubled $doubled)" "(flatten $doubled)" \
        '(re-find #"a*[bc]\d" (join (repeat 90000 "a")))'; do
        lisp "$program" '{"limits": {"max_time_ms": 50}}'
        expect_fault timeout
    done
}

@test "depth, integers, source and prints are bounded" {
    lisp '(defn depth [n] (if (zero? n) 0 (inc (depth (dec n))))) (depth 3000)'
    expect_result 3000
    for program in '(defn f [] (inc (f))) (f)' '(prewalk vector 1)' '(tree-seq some? vector 1)'; do
        lisp "$program"
        expect_fault memory_exceeded "nested too deeply"
    done
    lisp "(count $(printf '[%.0s' {1..900})$(printf ']%.0s' {1..900}))"
    expect_result 1
    lisp "$(printf '[%.0s' {1..1100})"
    expect_fault parse_error "nested more than"
    lisp "(-> 1 $(printf 'inc %.0s' {1..1100}))"
    expect_fault invalid_form "nested more than"
    lisp '(loop [n 3] (recur (* n n)))'
    expect_fault arithmetic_error bits
    post /ptc/run "{\"lisp\": \"$(printf '%1000001s' 1)\"}"
    expect_fault parse_error "longer than"
    lisp '(dotimes [_ 600] (println (range 700)))'
    expect '[(.prints[0] | length), .prints[-1]]' '[2000, "(later prints were dropped)"]'
}
