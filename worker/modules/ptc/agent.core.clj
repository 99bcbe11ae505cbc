(ns agent.core "A loop in which a model writes programs, and a mission runs them." {:visibility :discoverable})

;; Each option under one name, whether it was given as a string or a keyword, with - or _.
(defn- options-in [config]
  (reduce (fn [options [key value]]
            (let [option (when (or (string? key) (keyword? key)) (replace (name key) "-" "_"))]
              (cond (not (contains? #{"mission" "max_turns" "retain_programs"} option))
                    (fail (str "unknown option " (pr-str key) "; config takes mission, max_turns and retain_programs"))
                    (contains? options option) (fail (str option " is given twice"))
                    :else (assoc options option value))))
          {}
          config))

(defn- count-option [options key usual]
  (let [n (get options key)]
    (cond (nil? n) usual
          (and (int? n) (<= 1 n 128)) n
          :else (fail (str key " must be a whole number from 1 to 128")))))

(defn- export-lines [{:keys [call signature type doc]}]
  (join "\n  " (remove nil? [call (or signature type) doc])))

(defn- instructions [mission]
  (let [{:keys [exports tools data]} (kernel/describe mission)]
    (join "\n"
          (concat
           ["Solve the task by writing PTC-Lisp, a small eager subset of Clojure without macros or I/O."
            "Answer each time with exactly one program, in a ```clojure block."
            "(return value) finishes the task, and (fail reason) gives it up."
            "After any other program you are shown its prints and value. Its definitions carry over."
            "(apropos \"word\") and (doc name) describe the builtins. These are also available:"]
           (map export-lines exports)
           (map #(str "(tool/" % " {...})") tools)
           (map #(str "data/" %) data)))))

;; The one fenced block, or else a whole answer that is code.
(defn- program-in [answer]
  (let [blocks (re-seq #"(?ms)^```[A-Za-z-]*[ \t]*\r?\n(.*?)\r?\n?```" answer)]
    (cond (= 1 (count blocks)) (second (first blocks))
          (and (empty? blocks) (starts-with? (triml answer) "(")) answer)))

;; Whole entries go, oldest first, until both the count and the bytes fit.
(defn- retain [ring limit entry bytes]
  (loop [{:keys [kept omitted]} (update ring :kept conj [entry bytes])]
    (if (or (> (count kept) limit) (> (sum (map second kept)) 2000000))
      (recur {:kept (rest kept) :omitted (inc omitted)})
      {:kept kept :omitted omitted})))

(defn- with-programs [outcome ring]
  (cond-> outcome
    ring (assoc :programs (map first (:kept ring)) :programs-omitted (:omitted ring))))

(defn- subject-failure [kind error]
  {:status :subject-failure :kind kind :error error})

;; Nil if the loop should go on.
(defn- verdict [{:keys [outcome value message] :as execution}]
  (cond (= outcome :returned) {:status :returned :value value}
        (not (false? (:retryable? execution))) nil
        (= outcome :refused) (subject-failure :evaluation-limit message)
        :else (subject-failure :program-failed value)))

(defn- feedback [{:keys [outcome observation kind message] :as execution} turns-left]
  (str (case outcome
         nil "That was not exactly one program in a ```clojure block."
         :continued (str observation (when (:observation-truncated? execution) "\n(cut short)"))
         (str (name kind) ": " message))
       "\nTurns left: " turns-left))

(defn run-outcome
  "Has the model solve `task` with programs that run in a mission. `config` takes mission, max_turns (4) and
  retain_programs, the last two from 1 to 128. Gives a map whose :status is :returned, :subject-failure or
  :provider-failure."
  {:signature "(task :string, config :map) -> :map" :effect :write}
  [task config]
  (let [options (options-in config)
        mission (or (get options "mission") (fail "config needs the name of a mission"))
        max-turns (count-option options "max_turns" 4)
        limit (count-option options "retain_programs" nil)]
    (loop [turn 1
           messages [{:role "system" :content (instructions mission)} {:role "user" :content task}]
           ring (when limit {:kept [] :omitted 0})]
      (let [{:keys [content error model]} (kernel/ask messages)
            source (some-> content program-in)
            execution (when source (kernel/eval mission source))
            ring (if (and ring source (not= :refused (:outcome execution)))
                   (retain ring limit
                           {:turn turn :mission mission :source source
                            :execution (dissoc execution :value :source-bytes)}
                           (:source-bytes execution))
                   ring)
            outcome (cond error {:status :provider-failure :error error :model model}
                          (verdict execution) (verdict execution)
                          (= turn max-turns) (subject-failure :turn-limit (str "no result in " turn " turns")))]
        (if outcome
          (with-programs outcome ring)
          (recur (inc turn)
                 (conj messages
                       {:role "assistant" :content content}
                       {:role "user" :content (feedback execution (- max-turns turn))})
                 ring))))))
