# The steps are what Algorithm 1 gives for the graph, with its default rules.
sentence: Marit Solberg, who repairs clocks, opened a workshop in Bergen and hired two apprentices.
graph: >-
  (a / and
  :op1 (o / open-01
  :ARG0 (p / person :name (n / name :op1 "Marit" :op2 "Solberg") :ARG0-of (r / repair-01 :ARG1 (c / clock)))
  :ARG1 (w / workshop)
  :location (c2 / city :name (n2 / name :op1 "Bergen")))
  :op2 (h / hire-01 :ARG0 p :ARG1 (a2 / apprentice :quant 2)))
steps:
  - predicate: open-01
    graph: >-
      (o / open-01 :ARG0 (p / person :name (n / name :op1 "Marit" :op2 "Solberg")) :ARG1 (w / workshop)
      :location (c2 / city :name (n2 / name :op1 "Bergen")))
    text: Marit Solberg opened a workshop in Bergen.
  - predicate: repair-01
    graph: (r / repair-01 :ARG0 (p / person :name (n / name :op1 "Marit" :op2 "Solberg")) :ARG1 (c / clock))
    text: Marit Solberg repairs clocks.
  - predicate: hire-01
    graph: (h / hire-01 :ARG0 (p / person :name (n / name :op1 "Marit" :op2 "Solberg")) :ARG1 (a2 / apprentice :quant 2))
    text: Marit Solberg hired two apprentices.
