"""Split long sentences with no language model, and measure how much easier they are to read."""

import srllm

sentences = [
    "The ferry, which leaves the island twice a day, carries the mail and brings fresh bread to the only shop.",
    "After the river flooded the lower fields, the farmers moved their sheep uphill and repaired the old stone wall.",
    "The committee rejected the first plan, which would have closed the bridge, and asked for a cheaper one.",
    "The gardener planted three pear trees along the south wall, and two of them bore fruit in their fourth year.",
]

results = srllm.simplify(sentences, method="syntax")
for source, result in zip(sentences, results, strict=True):
    print(source, *result.sentences, sep="\n  - ")
    if result.flags:
        print("  Check this one:", ", ".join(result.flags))

before, after = (srllm.score("fkgl", texts)["fkgl"] for texts in (sentences, [result.text for result in results]))
print(f"\nFlesch-Kincaid grade: {before:.1f} before, {after:.1f} after")
