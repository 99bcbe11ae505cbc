(ns app "The order total.")

(defn run
  "The amounts' sum, and the tax on it."
  {:signature "(order {amounts [:float]}) -> {net :float, tax :float}" :effect :read}
  [order]
  (let [net (sum (:amounts order))]
    {:net net :tax (shop/tax net)}))
