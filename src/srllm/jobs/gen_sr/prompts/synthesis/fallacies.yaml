# By the label that LOGIC's makers use. `names` are what would give the label away, and `examples` go by topic.
faulty generalization:
  definition: it judges a whole group by a few cases, or by cases that are not typical.
  names: [faulty generalization, hasty generalization, faulty generalisation, hasty generalisation]
  examples:
    beekeeping: Both beekeepers on my street are grumpy, so beekeepers must be a grumpy lot.
    ferries: The one ferry I ever took left late. Ferries never run on time.
false causality:
  definition: it takes one thing to have caused another only because they came together or one after the other.
  names: [false causality, false cause, post hoc]
  examples:
    lighthouses: The herring vanished the month after they repainted the lighthouse, so the new paint drove them off.
    chess: I won at chess on the day I forgot my watch. Watches clearly make me play worse.
circular reasoning:
  definition: the reason that it gives is only its conclusion in other words.
  names: [circular reasoning, circular argument, circular claim, begging the question]
  examples:
    pottery: This glaze is the finest there is, because no other glaze is as fine.
    almanacs: You can rely on the almanac. Its preface says so, and a reliable book would not get that wrong.
ad populum:
  definition: it holds something to be true or good because many people believe or do it.
  names: [ad populum, appeal to popularity, bandwagon]
  examples:
    kettles: Nine households in ten own this kettle, so it has to be the safest.
    wells: The whole village believes the old well cures colds. That many people cannot be mistaken.
ad hominem:
  definition: it attacks the person who makes a claim, and says nothing about the claim.
  names: [ad hominem, personal attack]
  examples:
    bridges: Why listen to her warning about the bridge? She can't even keep her own desk tidy.
    choirs: He says the choir sings flat, but he is a bitter old miser, so we can ignore that.
fallacy of logic:
  definition: its conclusion does not follow from its premises, as when it turns an "if" round or leans on a bad analogy.
  names: [affirming the consequent, denying the antecedent, false analogy, non sequitur, logical error]
  examples:
    bakeries: Whenever the bakery is open, its lights are on. Its lights are on, so it is open.
    canoes: All canoes float, and this log floats. Therefore this log is a canoe.
appeal to emotion:
  definition: it stirs up pity, fear, guilt or pride in place of giving evidence.
  names: [appeal to emotion, appeal to pity, appeal to fear]
  examples:
    bell towers: Think how your poor grandmother would weep to see the bell tower go. How could you vote for that?
    kites: My kite deserves first prize. I stayed up all week on it, and losing would break my heart.
false dilemma:
  definition: it offers two choices as the only ones, when there are others.
  names: [false dilemma, false dichotomy, false choice]
  examples:
    orchards: Either we spray the orchard every day or we never see another apple.
    sailing: You can sail with us on Sunday, or you can admit that you were never our friend.
equivocation:
  definition: it uses one word in two different senses as if they were the same.
  names: [equivocation, ambiguous language]
  examples:
    pianos: Keys open doors, and a piano has eighty-eight keys, so a piano can open eighty-eight doors.
    lamps: Bright pupils pass their exams. My lamp is bright, so it would pass too.
fallacy of extension:
  definition: it blows up or twists what an opponent said, and then attacks that version.
  names: [straw man, strawman]
  examples:
    fountains: She wants the fountain turned off at night. So she thinks our town should have no water at all!
    hedges: You ask me to trim the hedge? I refuse to pave over every living thing just to please you.
fallacy of relevance:
  definition: it turns to a matter that has no bearing on the question, to draw attention away from it.
  names: [red herring, irrelevant argument]
  examples:
    roofs: Yes, the roof I fitted leaks. But have you seen how much I do for the local school?
    laundries: You say we lost your coat, but the real question is why parking here costs so much.
fallacy of credibility:
  definition: it rests on the word of someone famous, or of an authority or tradition, with no standing on the matter.
  names: [appeal to authority, false authority, appeal to tradition]
  examples:
    dams: A famous tenor says that the dam is sound, so there is no need to inspect it.
    mushrooms: These mushrooms are safe to eat. My accountant told me so, and she has two degrees.
intentional:
  definition: it sets out to win without evidence, as by a loaded question or by demanding that others disprove it.
  names: [intentionally wrong, appeal to ignorance, loaded question]
  examples:
    attics: Nobody has ever proved that my attic is not haunted, so it is.
    raffles: I need no evidence that the raffle was fixed. Just tell us how long you have been cheating.
