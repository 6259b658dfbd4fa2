"""Words that are never suggested, even to a student who seems to have meant one."""

import re

_ANYWHERE = (
    "fuck|shit|bitch|cunt|nigg|fagg|whore|slut|porn|masturbat|asshole|arsehole|bastard|dildo"
    "|blowjob|bollock|goddam|jackass|dumbass|orgasm|douche|wank"
)
_WHOLE = (
    "ass|arse|anal|anus|boob|boobie|tit|tittie|titty|cock|dick|prick|pussy|pussie|penis|vagina|twat"
    "|piss|crap|crappy|damn|dammit|hell|fag|dyke|homo|queer|tranny|retard|spastic|negro|coon|chink"
    "|gook|kike|spic|wetback|paki|jap|squaw|gypsy|gypsie|midget|rap(?:e|ed|ing|ist)|sex|sexy|horny"
    "|cum|semen|hooker|hoe|pimp|nude|naked|erotic|orgy|boner|butt|bugger|nazi|idiot|moron|suck"
    "|stupid|ugly|dumb|loser|turd|fart|nipple|testicle|incest|molest"
)
_OFFENSIVE = re.compile(rf"{_ANYWHERE}|\b(?:{_WHOLE})(?:e?s|e?d|ing|er|ers)?\b", re.IGNORECASE)


def is_offensive(words: str) -> bool:
    return bool(_OFFENSIVE.search(words))
