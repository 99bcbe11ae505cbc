;; What the reader takes, and what it refuses.
[1 -2 +3 1.5 2e3 ##Inf nil true :a-b? \a \newline "q\"\d"] ;=> [1 -2 3 1.5 2000.0 ##Inf nil true :a-b? "a" "\n" "q\"\\d"]
{:b 1, "a" 2, 3 #{2 1}} ;=> {3 #{1 2} :b 1 "a" 2}
(#(vector % %2 %&) 1 2 3 4) ;=> [1 2 [3 4]]
['x (quote y) #"\d+"] ;=> ['x 'y #"\d+"]
(+ 1 2 ;!! parse_error never closed
(+ 1 2)) ;!! parse_error closes nothing
[1 2) ;!! parse_error expected `]`
1/2 ;!! parse_error no ratios
@x ;!! parse_error no macros
:a/b ;!! parse_error no namespace
'(1 2) ;!! parse_error write data as a vector
{:a} ;!! parse_error has no value
#(#(%)) ;!! parse_error cannot be nested
#"[a" ;!! parse_error missing terminating ]
{:a 1 :a 2} ;!! duplicate_key :a
#{{:a 1 :b 2} {:b 2 :a 1}} ;!! duplicate_key twice
(let [a 1 b 1] #{a b}) ;=> #{1}
```clojure
(+ 1 2)
``` ;!! parse_error Markdown fence
(str “a b”) ;!! parse_error curly quotes
(count ctx/orders) ;!! unbound_var did you mean data/orders
