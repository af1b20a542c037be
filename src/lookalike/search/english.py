"""The English words that get special treatment when plain text is read."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = _words("a an the my our his her their some this that")
PREPOSITIONS = _words("in at on near around during from to of with by for")
CONJUNCTIONS = _words("and or &")
# These add nothing to the words that follow them.
FILLERS = ARTICLES | PREPOSITIONS | CONJUNCTIONS
# These stand for any file, as in "photos of Ada" and "taken in 2019".
ANY_FILE = _words("photo photos picture pictures pics images files everything all taken")
# These are in too many sentences to be worth finding by themselves.
STOP_WORDS = FILLERS | _words(
    """i me you your he him she it its we us they them these those who what which when where why
    how there here am is are was were be been do does did have has had can could will would may
    might must shall should no not yes but if so as than then too very just up down out off over
    under into onto behind beside inside outside without"""
)
# These are not the plurals of what is left without the s.
NO_SINGULAR = _words(
    """news glasses sunglasses shorts jeans tights trunks goods arms customs woods means sweets
    blues spectacles species series physics athletics paris james lens canvas atlas mars"""
)
# Names of people and places that are everyday words too, so that a capital at the start of a text
# doesn't show which is meant.
ALSO_WORDS = _words(
    """rose lily daisy violet iris ivy holly poppy jasmine heather hazel olive willow fern laurel
    ginger basil sage cherry berry amber ruby pearl jade crystal coral opal robin jay wren raven
    martin drake wolf fox bear tiger kitty buck colt dawn summer autumn winter sky skye rain storm
    star river brook cliff dale glen heath forest stone clay sandy rocky rusty misty sunny hope joy
    grace faith honey candy cookie pepper penny bill mark jack art bob chip rod ray guy pat hunter
    mason baby mum mom dad grandma grandpa angel king prince brown green white black gray grey blue
    wood hill field bush bird april may june august
    turkey china chile guinea jersey panama java bath nice reading orange mobile sandwich buffalo
    phoenix split cork deal sale rugby derby boulder eagle marathon surprise sunrise sunset
    paradise canyon lake bay beach coast central north south east west northern southern eastern
    western capital centre center delta plateau savannah cologne champagne cognac bikini salmon"""
)
