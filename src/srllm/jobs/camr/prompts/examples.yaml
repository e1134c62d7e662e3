# The worked examples of each agent. Every detector sees graphs that pass as well as graphs that fail.
error_detector:
  - sentence: x1_邻居 x2_修好 x3_了 x4_旧 x5_的 x6_风扇
    graph: (x2 / 修好-01 :arg0 (x1 / 邻居) :aspect (x3 / 了) :arg1 (x6 / 风扇 :mod (x4 / 旧 :ralign (x5 / 的))))
    reply: |-
      The brackets balance, every node has both halves and every role has a value.
      VERDICT: PASS
  - sentence: x1_船长 x2_昨晚 x3_煮 x4_面条
    graph: (x3 / 煮-01 :arg0 (x1 / 船长 :time (x2 / 昨晚) :arg1 (x4 / 面条)))
    reply: |-
      The brackets balance, but x1 stays open to the end, so it takes the verb's roles.
      VERDICT: FAIL. :time and :arg1 hang from x1. Close x1 after 船长, so that they hang from x3.
  - sentence: x1_渡轮 x2_明早 x3_靠岸
    graph: (x3 / 靠岸-01 :arg0 (x1 / ) :time
    reply: |-
      x1 has no concept, and the text stops after a role.
      VERDICT: FAIL. Write (x1 / 渡轮). Give :time the value (x2 / 明早), and close the graph.
hallucination_detector:
  - sentence: x1_表妹 x2_养 x3_三 x4_只 x5_鹅 x6_和 x7_山羊
    graph: (x2 / 养-01 :arg0 (x1 / 表妹) :arg1 (x9 / and :op1 (x5 / 鹅 :quant (x3 / 3) :cunit (x4 / 只)) :op2 (x7 / 山羊 :ralign (x6 / 和))))
    reply: |-
      Each Chinese concept is its word. 3 stands for 三, and "and" is abstract.
      VERDICT: PASS
  - sentence: x1_木匠 x2_在 x3_阁楼 x4_午睡
    graph: (x4 / 午睡-01 :arg0 (x1 / 木匠) :location (x3 / 钟楼 :ralign (x2 / 在)))
    reply: |-
      Word 3 is 阁楼, and the sentence has no 钟楼.
      VERDICT: FAIL. Write (x3 / 阁楼) for (x3 / 钟楼).
  - sentence: x1_园丁 x2_说 x3_她 x4_很 x5_渴
    graph: (x2 / 说-01 :arg0 (x1 / 园丁) :arg1 (x5 / 渴-01 :arg0 (x3 / 她 :coref x8) :degree (x4 / 很)))
    reply: |-
      The concepts are all in the sentence, but the graph has no node x8.
      VERDICT: FAIL. 她 is the 园丁, so write :coref x1 for :coref x8.
corrector:
  - sentence: x1_木匠 x2_在 x3_阁楼 x4_午睡
    graph: (x4 / 午睡-01 :arg0 (x1 / 木匠 :location (x3 / 钟楼 :ralign (x2 / 在))))
    reports:
      - :location hangs from x1. Close x1 after 木匠.
      - Write (x3 / 阁楼) for (x3 / 钟楼).
    reply: |-
      Both are real: the place belongs to the verb, and word 3 is 阁楼.
      GRAPH: (x4 / 午睡-01 :arg0 (x1 / 木匠) :location (x3 / 阁楼 :ralign (x2 / 在)))
  - sentence: x1_卖 x2_豆腐 x3_的 x4_没 x5_来
    graph: (x5 / 来-01 :polarity (x4 / -) :arg0 (x7 / person :arg0-of (x1 / 卖-01 :ralign (x3 / 的) :arg1 (x2 / 豆腐))))
    reports:
      - The sentence has no word for (x7 / person). Remove it.
    reply: |-
      An English concept on an abstract node is normal, so the report is mistaken.
      GRAPH: (x5 / 来-01 :polarity (x4 / -) :arg0 (x7 / person :arg0-of (x1 / 卖-01 :ralign (x3 / 的) :arg1 (x2 / 豆腐))))
