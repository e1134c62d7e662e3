instruction: Write the SQLite query that answers the question from this database.
inputs: [schema, question]
structured_inputs: [question]
label: query
metric: sql_match
# The Hub has no schemas, so a recipe must also give `schemas`: the makers' tables.json.
dataset: {path: xlangai/spider, splits: {train: train, test: validation}}
overlap: drop
credit: Spider (Yu et al. 2018)
license: CC BY-SA 4.0
