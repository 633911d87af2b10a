"""Every phrase in English and Swedish. The past tense suits "you" and names alike."""

LANGUAGES = ("en", "sv")

PHRASES = {
    "You": ("You", "Du"),
    "you": ("you", "dig"),
    "joker": ("joker", "joker"),
    "a card": ("a card", "ett kort"),
    "cards": ("{number} cards", "{number} kort"),
    "a point": ("1 point", "1 poäng"),
    "points": ("{number} points", "{number} poäng"),
    "stock": ("stock", "talong"),
    "pile": ("pile", "hög"),
    "burned": ("burned", "vända"),
    "hand": ("hand", "hand"),
    "up": ("up", "öppna"),
    "down": ("down", "dolda"),
    "suit": ("suit", "färg"),
    "added": ("+{points}, {total} in all", "+{points}, totalt {total}"),
    "place": ("place {number}", "plats {number}"),
    "last place": ("last place", "sist"),
    "reversed": ("order reversed", "omvänd ordning"),
    "owed": ("owed", "att dra"),
    "to beat": ("to beat", "gäller"),
    "deal column": ("Deal", "Giv"),
    "total": ("Total", "Summa"),
    "deal of": ("deal {number} of {deals}", "giv {number} av {deals}"),
    "moves": ("Moves: {moves}", "Drag: {moves}"),
    "how to type": (
        "Type a move or just its cards, 'hint' or 'quit'. Enter makes an only move.",
        "Skriv ett drag eller bara dess kort, 'tips' eller 'sluta'. Retur gör ett ensamt drag.",
    ),
    "illegal": (
        "{move} is not legal now; choose from {moves}",
        "{move} går inte nu; välj bland {moves}",
    ),
    "no move": ("{cause}", "{text} är inget drag; välj bland {moves}"),
    "expected": ("Expected reward: {value:+.2f}", "Väntad belöning: {value:+.2f}"),
    "step on": ("Enter: next, a: all, q: quit > ", "Retur: nästa, a: alla, q: sluta > "),
    # The built-in agents.
    "random": ("random", "slump"),
    "greedy": ("greedy", "girig"),
    "heuristic": ("heuristic", "tumregler"),
    "champion": ("champion", "mästare"),
    "search": ("search", "sökare"),
    # Events.
    "play": ("{who} played {cards}.", "{who} lade {cards}."),
    "chance": ("{who} took a chance: {cards}.", "{who} chansade: {cards}."),
    "flip": ("{who} flipped {cards}.", "{who} vände upp {cards}."),
    "take": ("{who} picked up {count}.", "{who} tog upp {count}."),
    "burn": ("The pile burned.", "Högen vändes."),
    "table": ("{who} laid {cards} face up.", "{who} lade {cards} öppet."),
    "stack": ("{who} stacked {cards} on {target}.", "{who} lade på {cards} hos {target}."),
    "stack own": ("{who} stacked {cards}.", "{who} lade på {cards}."),
    "ready": ("{who} finished setting up.", "{who} blev klar att börja."),
    "draw": ("{who} drew {cards}.", "{who} drog {cards}."),
    "refill": ("{who} got {cards}.", "{who} fick {cards}."),
    "take up": ("{who} took the face-up {cards}.", "{who} tog det öppna kortet {cards}."),
    "starting ace": (
        "The pile began with an ace, so everybody drew a card.",
        "Högen började med ett ess, så alla drog var sitt kort.",
    ),
    "name": ("The suit is now {suit}.", "Färgen är nu {suit}."),
    "ace": ("The others drew a card each.", "De andra drog var sitt kort."),
    "pass": ("{who} passed.", "{who} passade."),
    "lappen": ("{who} said lappen!", "{who} sa lappen!"),
    "quiet": ("{who} kept quiet.", "{who} sa inte lappen."),
    "reshuffle": ("The pile was reshuffled.", "Högen blandades om."),
    "out": ("{who} went out.", "{who} gick ut."),
    "score": ("{who} got {points}.", "{who} fick {points}."),
    "deal": ("Deal {number} begins.", "Giv {number} börjar."),
    "skip": ("{who} lost a turn.", "{who} fick stå över."),
    "reverse": ("The order of play turned round.", "Spelordningen vändes."),
    # How a game stands.
    "showdown": ("The hands are counted", "Händerna räknas"),
    "breaks off": ("The record ends here, unfinished", "Här slutar det ofullbordade partiet"),
    "on turn": ("{who} to move", "{who} ska spela"),
    "your turn": ("Your turn", "Din tur"),
    "finished": ("{who} won", "{who} vann"),
    "truncated": ("Stopped at the move limit", "Avbrutet vid draggränsen"),
    "forfeited": ("Forfeited by an illegal move", "Förlorat på ett otillåtet drag"),
    # Moves that can be chosen.
    "to play": ("Play {cards}", "Lägg {cards}"),
    "to name": ("Play {cards} as {suit}", "Lägg {cards} som {suit}"),
    "to table": ("Lay {cards} face up", "Lägg {cards} öppet"),
    "to stack": ("Stack {cards} on {target}", "Lägg på {cards} hos {target}"),
    "to stack own": ("Stack {cards} on your own", "Lägg på {cards} hos dig"),
    "to chance": ("Take a chance", "Chansa"),
    "to pickup": ("Pick up", "Ta upp högen"),
    "to pickup with": ("Pick up with {cards}", "Ta upp högen med {cards}"),
    "to flip": ("Flip a card", "Vänd upp ett kort"),
    "to done": ("Done", "Klar"),
    "to keep quiet": ("Keep quiet", "Säg inget"),
    "to draw": ("Draw", "Dra"),
    "to draw owed": ("Draw {count}", "Dra {count}"),
    "to pass": ("Pass", "Passa"),
    "to lappen": ("Lappen!", "Lappen!"),
    # The review.
    "review": ("Winning chances: {who}", "Vinstchanser: {who}"),
    "review last": ("Chances of not coming last: {who}", "Chanser att inte bli sist: {who}"),
    "move column": ("Move", "Drag"),
    "costliest": ("The moves that cost most:", "Dragen som kostade mest:"),
    "mistake": (
        "Move {number}: {made}. Advice of {adviser}: {advised}, "
        "about {cost} percentage points better.",
        "Drag {number}: {made}. Råd av {adviser}: {advised}, cirka {cost} procentenheter bättre.",
    ),
    "no mistakes": (
        "No move was clearly worse than the advice of {adviser}.",
        "Inget drag var klart sämre än rådet av {adviser}.",
    ),
    "sampled": (
        "{judged} of the {decisions} decisions were examined.",
        "{judged} av de {decisions} besluten granskades.",
    ),
    "estimate": (
        "This is an estimate, from what the player could see. The unseen cards were guessed many "
        "times, and each such game was played out by fixed rules of thumb in every seat.",
        "Detta är en uppskattning, utifrån vad spelaren kunde se. De osedda korten gissades många "
        "gånger, och varje sådant parti spelades klart efter fasta tumregler på alla platser.",
    ),
    # Why a card may not be played.
    "not now": ("Play is over.", "Spelet är slut."),
    "not your turn": ("It is not your turn.", "Det är inte din tur."),
    "hand first": (
        "Face-up cards are played when your hand is empty.",
        "De öppna korten spelas när handen är tom.",
    ),
    "down last": (
        "Face-down cards are played when you have no others.",
        "De dolda korten spelas när du inte har några andra.",
    ),
    "no match": (
        "{card} can be stacked only on a face-up card of its rank, and there is none.",
        "{card} kan bara läggas på ett öppet kort av samma valör, och inget sådant finns.",
    ),
    "no stock": (
        "Cards are stacked only while there is stock.",
        "Man får bara lägga på så länge talongen räcker.",
    ),
    "barred last": (
        "Nobody may go out on a 2, a 10, an ace or a joker.",
        "Ingen får gå ut på en tvåa, en tia, ett ess eller en joker.",
    ),
    "too low": ("{card} is lower than {top}.", "{card} är lägre än {top}."),
    "too high": (
        "On {top} goes an equal or lower card, and {card} is higher.",
        "På {top} läggs ett lika högt eller lägre kort, och {card} är högre.",
    ),
    "too low under glass": (
        "{top} counts through the glass, and {card} is lower.",
        "{top} gäller genom glaskortet, och {card} är lägre.",
    ),
    "too high under glass": (
        "{top} counts through the glass and takes an equal or lower card, but {card} is higher.",
        "{top} gäller genom glaskortet och kräver lika högt eller lägre, men {card} är högre.",
    ),
    "in more": (
        "Only another {rank} may follow in this turn.",
        "Bara fler kort av valören {rank} får läggas i den här turen.",
    ),
    "in lappen": (
        "Your play is made: say lappen, or keep quiet.",
        "Du har redan lagt: säg lappen, eller säg inget.",
    ),
    "cards owed": (
        "You owe {count}: answer with another {rank}, or draw.",
        "Du har {count} att dra: svara med valören {rank}, eller dra.",
    ),
    "special last": (
        "Nobody may go out on an eight or an ace.",
        "Ingen får gå ut på en åtta eller ett ess.",
    ),
    "named suit": (
        "On an eight goes only the named suit, {suit}, and no ace or eight.",
        "På en åtta läggs bara den valda färgen, {suit}, och varken ess eller åtta.",
    ),
    "named suit or eight": (
        "On an eight goes only another eight or the named suit, {suit}, and no ace.",
        "På en åtta läggs bara en annan åtta eller den valda färgen, {suit}, och inget ess.",
    ),
    "no fit": (
        "{card} has neither the suit nor the rank of {top}.",
        "{card} har varken samma färg eller valör som {top}.",
    ),
}
