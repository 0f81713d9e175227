"""Words that stand for each other in nearly all their uses.

The lists were written by a language model, not by annotators. They only nominate: the fluency
model and the decomposition decide whether a word fits where it would go.
`=` holds both ways, and `>` one way only.
"""

# `:TAG` holds a word to the part of speech in which it means that.
CONNECTIVES = """
although:SCONJ = though:SCONJ = even though
because of = due to:ADP = owing to
as a result of > because of
despite = in spite of
prior to > before
in order to > to
whilst > while
amongst > among
upon:SCONJ > on
towards = toward
next to = beside
close to > near
on top of = atop
underneath = beneath
beneath > under
underneath > under
as well as > along with
along with = together with
instead of > rather than
apart from = aside from
following:VERB the > after the
also known as = also called
referred to as > called
named after = named for
approximately = roughly
approximately > about
nearly = almost
often = frequently
commonly > often
usually = typically
usually > normally
mostly = mainly = primarily = chiefly
largely > mostly
partly = partially
eventually = ultimately
subsequently > later
formerly = previously
initially = originally
currently = presently
currently > now
occasionally = sometimes
rarely = seldom
thus = therefore
consequently > therefore
nevertheless = nonetheless
furthermore = moreover
additionally > in addition
for example = for instance
especially = particularly
entirely = completely
quickly = rapidly
numerous > many
a number of > several
someone = somebody
everyone = everybody
"""

# By lemma. A verb under VERB+ must have an object, or be passive.
SYNONYMS = {
    "VERB": """
        begin = start, commence > begin, conclude > end, occur = happen, attempt = try,
        reside > live, remain > stay, speak > talk, leap > jump, shout = yell, stroll > walk,
        sprint > run, grin > smile, gaze > look, stare > look, vanish = disappear, perish > die,
        assert > claim, state > say, remark > say, ensure > guarantee, discover > find,
        assist > help, aid > help
    """,
    "VERB+": """
        purchase = buy, acquire > obtain, construct > build, build > construct,
        establish > create, found > establish, defeat = beat, depict = portray, depict > show,
        portray > show, display > show, demonstrate > show, utilize > use, utilise > use,
        require > need, select = choose, permit > allow, retain > keep, complete > finish,
        repair = fix, mend = repair, mend > fix, generate > produce, manufacture > produce,
        modify = alter, modify > change, alter > change, murder > kill, slay > kill,
        assassinate > kill, rescue > save, seize > capture, demolish > destroy, possess > have,
        comprise > include, encounter > meet, examine > study, investigate > study,
        calculate = compute, denote > represent, symbolize > represent, author > write,
        pen > write, title > name, entitle > title, term > call, dub > call, situate > locate,
        transform > turn, split > divide, link = connect, attain > reach, abandon > leave,
        invent > devise, devise > invent, toss > throw, hurl > throw, grasp > hold, grip > hold,
        conceal = hide, supply > provide, inform > tell, recount > describe, eliminate > remove,
        launch > start, enlarge > expand, wed > marry, formulate > develop, propose > suggest,
        detect > find, preserve > keep, exhibit > show, injure > hurt, wound > injure
    """,
    "NOUN": """
        film = movie, author = writer, nation > country, type = kind, sort > kind,
        photo = photograph, photo > picture, photograph > picture, kid > child, lady > woman,
        couch = sofa, bicycle > bike, automobile > car, shop > store, stone > rock,
        airplane > plane, error = mistake, aim > goal, portion > part, technique > method,
        method > technique, revolt = rebellion, uprising > revolt, tale > story,
        illness > disease, disease > illness, region > area, era > period, beginning > start,
        residence > home, inhabitant > resident, physician > doctor, attorney > lawyer,
        pupil > student, monarch > ruler, voyage > journey, parcel > package, harbour > port,
        meadow > field, notion > idea, concept > idea, tournament > competition,
        contest > competition, protagonist > main character, composition > piece,
        substance > material, objective > goal, individual > person, ship > vessel
    """,
    "ADJ": """
        large = big, huge = enormous, tiny > small, famous > renowned, renowned > famous,
        main > principal, principal > main, entire > whole, whole > entire, previous > earlier,
        prior > previous, additional > further, consecutive = successive, wealthy > rich,
        quick > fast, rapid > fast, difficult > hard, elderly > old, ill > sick,
        cheerful > happy, clever > smart, tired > weary, titular > title, sole > only,
        annual > yearly, numerous > many, multiple > several, little > small,
        notable > prominent, prominent > notable, essential > vital, crucial > vital,
        well-known > famous, noteworthy > notable, lengthy > long, brief > short
    """,
}

# Nouns that are equal only in plain descriptions of a scene.
INFORMAL = "woman > lady, guy = man, street = road, jacket = coat"
