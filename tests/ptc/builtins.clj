;; Numbers.
[(/ 4 2) (quot -7 2) (mod -7 2) (round -2.5) (* 4611686018427387904 2) (/ 1 0.0)] ;=> [2.0 -3 1 -3 9223372036854775808 ##Inf]
[(= 1 1.0) (= [1] [1.0]) (count (set [1 1.0])) (= :a "a") (= ##NaN ##NaN)] ;=> [true true 2 false false]
[(str 0.1 " " 1e16 " " 1e-5) (/ 1 3)] ;=> ["0.1 1.0e16 1.0e-5" 0.3333333333]
(/ 1 0) ;!! arithmetic_error division by zero
(* 1e308 10) ;!! arithmetic_error too large
(int 2147483648) ;!! arithmetic_error 32 bits
(+ 1 (:missing {})) ;!! type_error a missing key gives nil
(< "a" "b") ;!! type_error compare

;; Reads are flexible, and writes exact.
[(:user-id {"user_id" 1}) (:user_id {"user-id" 1}) (get {:a 1} "a") (select-keys {"a" 1} [:a])] ;=> [1 nil 1 {:a 1}]
[(assoc {"a" 1} :a 2) (dissoc {"a" 1} :a) (assoc-in {} [:a :b] 1) (update-in [[1]] [0 0] + 2)] ;=> [{:a 2 "a" 1} {"a" 1} {:a {:b 1}} [[3]]]
[(merge-with + {:a 1} nil {:a 2 :b 3}) (set/rename-keys {:a 1 :b 2} {:a :b}) (set/map-invert {:a 1})] ;=> [{:a 3 :b 3} {:b 1} {1 :a}]
(keys {:name 1 :age 2 :count 3}) ;=> [:age :count :name]
(assoc [1] 5 2) ;!! runtime_error not an index

;; Sequences.
[(nth [1] 5) (pop []) (avg []) (subvec [1 2] 1 9) (contains? [5] 5) (conj nil 1 2) (take (/ 3 2) [1 2 3])] ;=> [nil nil nil [2] true [1 2] [1 2]]
[(reduce + []) (reduce max []) (reductions + [1 2 3]) (reduce #(if (> %2 1) (reduced %1) %2) [0 1 2 3])] ;=> [0 nil [1 3 6] 1]
[(map {:a 1} [:a :b]) (mapcat vector [1 2] [3 4]) (keep-indexed #(when (odd? %1) %2) "abcd")] ;=> [[1 nil] [1 3 2 4] ["b" "d"]]
[(partition 2 1 [1 2 3]) (partition 2 2 [0] [1 2 3]) (partition-all 2 [1 2 3]) (partition-by odd? [1 3 2])] ;=> [[[1 2] [2 3]] [[1 2] [3 0]] [[1 2] [3]] [[1 3] [2]]]
[(sort :desc [1 3 2]) (sort-by "p" [{"p" 2} {"p" nil}]) (sort-by [:a :b] > [{:a {:b 1}} {:a {:b 2}}])] ;=> [[3 2 1] [{"p" nil} {"p" 2}] [{:a {:b 2}} {:a {:b 1}}]]
[(sum-by :n [{:n 1} {} {:n 2}]) (max-by :n [{:n 1} {} {:n 2}]) (group-by odd? [1 2]) (frequencies "aba")] ;=> [3 {:n 2} {:false [2] :true [1]} {"a" 2 "b" 1}]
[(repeat 2 :x) (take 4 (iterate #(* 2 %) 1)) (zipmap [:a :b] (cycle [0])) (take-while #(< % 3) (iterate inc 0))] ;=> [[:x :x] [1 2 4 8] {:a 0 :b 0} [0 1 2]]
[(combinations [1 2 3] 2) (flatten [1 [[2]]]) (interleave [1 2] "ab") (range 3 0 -1)] ;=> [[[1 2] [1 3] [2 3]] [1 2] [1 "a" 2 "b"] [3 2 1]]
[(set/union #{1} #{2 3}) (set/intersection #{1 2} #{2}) (set/difference #{1} #{1 2}) (set/subset? #{1} #{1 2})] ;=> [#{1 2 3} #{2} #{} true]
[(postwalk #(if (int? %) (inc %) %) {:a [1 #{2}]}) (walk/keywordize-keys [{"a" {"b" 1}}])] ;=> [{:a [2 #{3}]} [{:a {:b 1}}]]
[((juxt :a count) {:a 5}) ((comp str inc +) 1 2) ((fnil + 1) nil 2) ((some-fn :x :a) {:a 1}) ((every-pred odd? pos?) 1 -1)] ;=> [[5 1] "4" 3 1 false]
(first {:a 1}) ;!! type_error has no order
(sort [1 "a"]) ;!! type_error cannot order
(count (repeat 1)) ;!! type_error bound an endless one
(filter [1] odd?) ;!! type_error (filter pred coll)

;; Strings count graphemes.
(let [s "é👍🏽🇸🇪x"] [(count s) (nth s 1) (subs s 2) (index-of s "x") (str/reverse s)]) ;=> [4 "👍🏽" "🇸🇪x" 3 "x🇸🇪👍🏽é"]
(let [a (str (apply str (repeat 70 "x")) "!") b (str a "b") c (str a "c")] [(last a) (last b) (last c)]) ;=> ["!" "b" "c"]
[(upper-case "straße") (str/capitalize "éCOLE") (.toUpperCase "a") (trim " a\n") (split-lines "a\r\nb\n")] ;=> ["STRASSE" "École" "A" "a" ["a" "b"]]
[(split "a,b,," #",") (split "a,b,," ",") (split "a b c" #" " 2) (split "ab" #"")] ;=> [["a" "b"] ["a" "b" "" ""] ["a" "b c"] ["a" "b"]]
[(replace "a1" #"(\d)" "<$1>") (replace "a1" "1" "$1") (replace "a1" #"\d" #(str % %)) (str/replace-first "aa" "a" "b")] ;=> ["a<1>" "a$1" "a11" "ba"]
[(re-find #"(a)(b)?" "a") (re-matches #"a|ab" "ab") (re-seq #"\w+" "é b") (extract-int "n=(\d+)" "n=4")] ;=> [["a" "a" nil] "ab" ["é" "b"] 4]
(format "%-3s|%05d|%.2f|%,d|%x|%.1e|%%" "é" -12 0.125 1234567 255 1500) ;=> "é  |-0012|0.13|1,234,567|ff|1.5e+03|%"
(format "%s %s" 1) ;!! runtime_error more directives
(format "%p" 1) ;!! runtime_error no directive
[(parse-long "+7") (parse-long "9223372036854775808") (parse-double "1e3") (parse-double "1e") (json/parse-string "NaN")] ;=> [7 nil 1000.0 nil nil]
(json/generate-string {:b [1 nil] 2 "x"}) ;=> "{\"2\":\"x\",\"b\":[1,null]}"
(json/generate-string [:k]) ;!! type_error name

;; Java names follow Java.
[(.length "😀") (.indexOf "😀a" "a") (.indexOf "a" "z") (Math/floor 1.5) (Math/round -1.5) (Double/parseDouble " 1.5d")] ;=> [2 2 -1 1.0 -1 1.5]
(let [d (Duration/between (Instant/parse "2024-01-01T00:00:00.5Z") (Instant/parse "2024-01-02T02:00:00+01:00"))] [(str d) (.toDays d) (.toMillis d)]) ;=> ["PT24H59M59.5S" 1 89999500]
(.getTime (java.util.Date. "Thu, 1 Jan 1970 00:00:01 GMT")) ;=> 1000
(Integer/parseInt "7x") ;!! java_domain_error parse-long
(LocalDate/parse "2023-02-29") ;!! java_domain_error cannot read
(.substring "😀" 0 1) ;!! java_domain_error inside a character
(Math/max 1 2.0) ;!! java_type_error two longs

;; Introspection.
(describe [{"id" 1} {"id" nil}]) ;=> {:count 2 :items {:keys {"id" {:types {:integer 1 :nil 1}}} :types {:map 2}} :type :vector}
[(apropos "partition") (dir "json") (export-meta map)] ;=> [["partition" "partition-all" "partition-by"] ["json/generate-string" "json/parse-lines" "json/parse-string"] nil]
[(take 3 (range)) (zipmap [:a :b] (range)) (nth (range) 5)] ;=> [[0 1 2] {:a 0 :b 1} 5]
(count (range)) ;!! type_error bound an endless one
(let [d (LocalDate/parse "2024-02-29")] [(.getYear d) (.getMonthValue d) (.getDayOfMonth d)]) ;=> [2024 2 29]
(Math/round 5) ;!! java_type_error write (round x)
(update-in {"a" {"n" 1}} [:a :n] inc) ;!! type_error write "a", not :a
(update {"user_id" 1} :user-id + 2) ;!! type_error the string "user_id"
(do (update {"a" 1} :a (fnil inc 0)) (inc nil)) ;!! type_error give a default
(json/generate-string (merge {"a" 1} {:a 2})) ;!! type_error write "a", not :a
[(nth (range) -2) (take 2 "é👍🏽x") (let [[a b c] "é👍🏽"] [a b c])] ;=> [nil ["é" "👍🏽"] ["é" "👍🏽" nil]]

;; An empty match hides no other inside its character, and does not cut one up.
(let [s (str "e" (char 769) "x")] [(replace s #"\p{M}*" "") (re-seq #"\n*" "\r\n") (map count (split s #""))]) ;=> ["ex" ["" "\n" ""] [1 1]]
(replace "abcdefghij" #"(a)(b)(c)(d)(e)(f)(g)(h)(i)(j)" "$10 $11 $00 \\$1 $x$") ;=> "j a1 abcdefghij0 $1 $x$"
[(re-seq #"(?=a(?1))(?(DEFINE)(\K))" "ab") (replace "aab" #"(?<=(?1)a)b(?(DEFINE)(\K))" "x")] ;=> [[["" nil]] "ax"]
#"\C" ;!! parse_error disabled
(re-find #"(*LIMIT_MATCH=999)(a+)+$" "aaaaaaaaaaaaaaaaaaaaab") ;!! runtime_error a repeat inside a repeat
