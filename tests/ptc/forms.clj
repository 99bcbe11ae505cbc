;; Names are checked before anything runs.
(if true 1 (filtr odd? [])) ;!! unbound_var did you mean filter?
(cuont [1]) ;!! unbound_var did you mean count?
(COUNT [1]) ;!! unbound_var did you mean count?
(defn a [] (b)) (defn b [] 1) ;!! unbound_var `b`
(when false (def x 1)) x ;!! unbound_var before its def
(atom 0) ;!! unbound_var reduce
(.getClass 1) ;!! unsupported_method .getClass
(reduce and []) ;!! invalid_form special form
(data/x 1) ;!! invalid_form not a function
(tool/x) ;!! unknown_tool no tools
(comment (nonsense)) ;=> nil
(defn tick [] (def n (inc (or n 0)))) (tick) (tick) n ;=> 2
(def count (count [1 2])) count ;=> 2
(let [when (fn [x] [x])] (when 1)) ;=> [1]
(defonce a 1) (defonce a 2) a ;=> 1

;; Functions and closures.
(map #(%) (for [i (range 3)] (fn [] i))) ;=> [0 1 2]
(loop [i 0 fs []] (if (< i 2) (recur (inc i) (conj fs (fn [] i))) (map #(%) fs))) ;=> [0 1]
((((fn [a] (fn [b] (fn [c] [a b c]))) 1) 2) 3) ;=> [1 2 3]
((fn down [n] (if (pos? n) (cons n (down (dec n))) [])) 3) ;=> [3 2 1]
(letfn [(e [n] (or (zero? n) (o (dec n)))) (o [n] (and (pos? n) (e (dec n))))] [(e 10) (e 7)]) ;=> [true false]
((fn [a & more] (if (empty? more) a (recur (+ a (first more)) (rest more)))) 1 2 3) ;=> 6
(defn f [a b] a) (f 1) ;!! arity_mismatch f takes 2 arguments, not 1
(fn ([] 1) ([x] 2)) ;!! invalid_form one parameter vector
(inc 1 2) ;!! arity_error (inc x)
([1 2] 0) ;!! not_callable nth
(loop [a 1 b 2 n 3] (if (zero? n) [a b] (recur b a (dec n)))) ;=> [2 1]
(loop [i 0] (inc (recur i))) ;!! invalid_form last thing
(loop [i 0] (for [x [1]] (recur i))) ;!! invalid_form last thing
(loop [i 0] (recur)) ;!! invalid_form 1, not 0

;; Destructuring.
(let [[a [b] & more :as all] [1 [2] 3]] [a b more all]) ;=> [1 2 [3] [1 [2] 3]]
(let [{:keys [user-id n] {c :c} :m :or {n (+ 1 2)}} {"user_id" 7 :m {:c 8}}] [user-id n c]) ;=> [7 3 8]
(let [{:keys [a] :or {a 1}} {:a nil} [b] nil] [a b]) ;=> [nil nil]
[((fn [& {:keys [a]}] a) :a 1) ((fn [& {:keys [a]}] a) {:a 2})] ;=> [1 2]
(loop [[x & xs] [1 2 3] sum 0] (if x (recur xs (+ sum x)) sum)) ;=> 6
(let [[a] {:a 1}] a) ;!! destructure_error needs a vector
(let [1 2] 3) ;!! unsupported_pattern `1`

;; Branches, sequences and threading.
[(cond false 1) (case 2 (1 2) :low :high) (case [1] [1] :v) (case 9 1 :one) (condp < 5 9 :a 3 :b :c)] ;=> [nil :low :v nil :b]
[(if (seq "") 1 2) (and (seq {}) 1) (and 1 (seq "a")) (or (seq #{1}) 2)] ;=> [2 nil ["a"] [1]]
(let [x 1] [(if-let [x nil] x x) (if-some [x false] x 0) (when-first [y [nil]] [y])]) ;=> [1 false [nil]]
(for [x [1 2 3] :let [y (* x x)] :when (odd? x) z (range 9) :while (< z 2)] [y z]) ;=> [[1 0] [1 1] [9 0] [9 1]]
(dotimes [i 4] (def total (+ (or total 0) i))) total ;=> 6
[(-> 5 (- 2) inc) (->> 5 (- 2)) (as-> 2 n (* n n) (- n)) (some-> {} :a inc) (cond-> 1 true inc false dec)] ;=> [4 -3 -4 nil 2]
(cond-> 1 true (+ (cond-> 10 true inc))) ;=> 12
(program (+ 1 x) :a) ;=> "(+ 1 x)\n:a"

;; Ending early.
(map #(if (= % 2) (return [:found %]) %) [1 2 3]) ;=> [:found 2]
(fail "no rows") ;!! fail no rows
(def x 1) [(pmap (fn [n] (def x (+ x n)) x) [1 2]) x] ;=> [[2 3] 1]
(pmap #(return %) [1]) ;!! pmap_error cannot end
(pcalls #(/ 1 0)) ;!! pcalls_error division by zero
