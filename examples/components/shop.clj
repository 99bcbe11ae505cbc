(ns shop "Shop rules.")

;; The standard rate.
(defn- rate [] 0.25)

(defn tax
  "Tax on an amount."
  {:signature "(amount :float) -> :float" :effect :read}
  [amount]
  (* amount (rate)))
