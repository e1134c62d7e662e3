"""The English words behind AMR's abstract concepts, which no spelling reveals."""

from srllm.structures.english import NEGATIONS, word_list, word_set

#: By a concept without its sense number. The likeliest word is first; an underscore joins the words of a phrase.
TRIGGERS = {
    concept: word_list(words)
    for concept, words in {
        "-": " ".join(sorted(NEGATIONS)) + " non hardly unable lack un",
        "+": "please kindly",
        "amr-unknown": "what who whom whose which where when why how",
        "amr-choice": "or",
        "interrogative": "? whether if",
        "truth-value": "whether if",
        "and": "& ; also plus both as_well with , :",
        "or": "nor either /",
        "slash": "/",
        "multi-sentence": "; . : -- ! ?",
        "contrast": "but however yet whereas while though although on_the_other_hand instead",
        "have-concession": "but yet however although though despite nevertheless still anyway even",
        "have-condition": "if unless otherwise then",
        "have-purpose": "for to",
        "be-located-at": "at in on where there from",
        "be-temporally-at": "when at",
        "be-from": "from",
        "instead-of": "instead rather",
        "cause": "because so since therefore thus why due hence reason consequently thanks make as for from",
        "infer": "so then therefore thus",
        "possible": "can could may might perhaps maybe able cannot unable",
        "obligate": "must have_to need necessary shall got_to",
        "recommend": "should ought better",
        "permit": "may can allow let",
        "likely": "probably",
        "resemble": "like as similar",
        "exemplify": "example instance such_as like e.g.",
        "include": "of among",
        "except": "but apart",
        "mean": ": that_is i.e. namely",
        "say": "according tell",
        "have": "with 's",
        "rate-entity": "per every each daily annual",
        "percentage-entity": "% percent per_cent",
        "relative-position": "from away",
        "date-interval": "between from",
        "value-interval": "between to",
        "more-than": "over above",
        "less-than": "under fewer",
        "more": "rather",
        "equal": "as",
        "ever": "never",
        "before": "ago earlier previously",
        "after": "later since afterwards",
        "now": "ago",
        "multiple": "hundreds thousands millions dozens",
        "person": "who those one",
        "thing": "what how",
        "location": "where",
        "1": "a an single",
        "-1": "last",
        "2": "both couple pair",
        "0.5": "half",
        "i": "'m",
        "we": "'s",
        "united": "usa america britain",
    }.items()
}

#: The role whose value gives an abstract concept its word, the first that the node has.
HEAD_ROLES = {
    "have-rel-role": (":ARG2",),
    "have-org-role": (":ARG2",),
    "have-degree": (":ARG3", ":ARG2"),
    "have-quant": (":ARG3", ":ARG2"),
    "ordinal-entity": (":value",),
    "include": (":ARG3",),
}
UNIT_ROLES = (":unit", ":scale", ":quant", ":value")

#: Words that seldom have a concept, and so are never guessed to be one.
FUNCTION_WORDS = NEGATIONS | word_set("""
    a an the this that these those there it its i me my you your he him his she her we us our they them their
    am is are was were be been being do does did have has had having will would shall should can could may might must
    's 're 've 'll 'd 'm of to in on at by for from with as into onto upon about up out off over than then so
    and or but if when while where which who whom whose what how why such some any all very
""")
