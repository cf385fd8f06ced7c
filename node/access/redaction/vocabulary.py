"""Words that stand where a secret could, and show that the text only talks about one."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# `API_KEY=your-key-here`
PLACEHOLDERS = _words(
    """
    your yours here example placeholder changeme changeit change replace replaceme insert paste fill todo tbd
    fixme dummy fake sample redacted removed hidden masked omitted filtered censored foo bar foobar baz
    yourpassword mypassword newpassword yourtoken mytoken yourkey mykey yourapikey yoursecret
    """
)

# `password = None`, `"password": "string"`
SETTINGS = _words(
    """
    true false yes no on off none null nil undefined empty blank unset required optional enabled disabled
    default auto prompt ask stdin skipped string str text bytes int integer number bool boolean any object
    password passwd passphrase pass pwd pw token key apikey value include omit always never
    """
)

# The words that variables, settings and stored secrets are named with: `hashed_password`, `prod-db-creds`.
NAMING = SETTINGS | _words(
    """
    secret secrets passwords tokens keys cred creds credential credentials auth api access refresh bearer
    client server user username account login db database app service session admin root my the a some new old
    current raw plain plaintext cleartext hash hashed digest encrypted encoded decoded decrypted salt input
    field form body request req response res args arg argv opts options params param kwargs config conf cfg
    settings env environ var vars variable data payload self this ctx context props state vault ssm kms
    keychain keyring store manager file path name id ref confirm confirmation candidate result entered given
    provided supplied stored generated temp tmp val type schema char varchar column prod production staging
    dev test local
    """
)

# More words of the trade. Names are made of them, as in `replica_password` or `ingress-cert`, and the
# passwords that people choose mostly are not.
_TRADE = _words(
    """
    action adapter agent alias attempt audit backend backup base batch bind block boot branch broker bucket
    build bundle cache callback cert chain channel check cipher class cli cloud cluster code column command
    conn connection container control cookie core count csrf customer dialog disk docker domain driver dsn
    email endpoint engine entry event export factory feature filter flow format frontend function gateway
    git github gitlab grant group guard handler header helm helper hint hook host http image import index
    ingress init initial instance item job lib limit line link list load lock log logic lookup mail main map
    master max message meter method middleware migration min mock modal mode model module mongo mysql node
    operator order output package page parser pattern phrase pipeline plugin pod pool port postgres process
    profile project provider proxy query queue rate rds record recovery redis regex registry release remote
    replica repo report resource role route row rule runner scan scope screen script search setup sign
    signup smtp source sql ssh ssl sso stack stage status step storage stream strength sync system table
    target task team template tenant terraform timeout update upload url util validator verify version view
    volume web webhook widget worker
    """
)

# What English says about a password: `the password is wrong`, `--password takes a value`.
_ENGLISH = _words(
    """
    an and or but not nor so if as at by for from in into of to with without within via per is are was were be
    been being has have had do does did can cannot could may might must shall should will would it its that
    these those they them their there then than we our you he she his her what whatever which when where who
    why how all both each every either neither other another same such only also just still now again already
    too very quite rather more most less least much many about above below after before under over between
    behind inside outside elsewhere somewhere nowhere anywhere everywhere nothing something anything
    everything unless until while because since though although however instead otherwise first second last
    next one two three four five six seven eight nine ten twelve sixteen twenty long longer short shorter weak
    weaker strong stronger wrong right good bad fine okay safe unsafe secure insecure valid invalid incorrect
    unknown known unique random public private common simple complex easy hard stale fresh present absent
    different mandatory temporary necessary unnecessary arbitrary sensitive insensitive case confidential
    identical personal internal external global manual optional literal trivial crucial critical essential
    static dynamic numeric alphanumeric automatic specific generic opaque binary unicode ascii lowercase
    uppercase obsolete irrelevant redundant important constant permanent persistent transient ephemeral
    inactive active implicit explicit separate legacy readonly deterministic sufficient insufficient enough
    gone lost kept sent set reset read written rewritten overwritten shown chosen taken stolen broken frozen
    forgotten held built left put made found forbidden see use enter type please check contact minimum maximum
    length characters character chars digits letters words symbols flag option argument parameter switch
    policy rotation expiry manager protected based only free time write prompts takes needs requires accepts
    expects exposes leaks prints warns shows reads sets works fails appears overrides failure error success
    mismatch garbage gibberish nonsense problem issue bottleneck culprit fallback standard custom normal bound
    wide side level correctly unclear incomplete buffer offline online shared mutable immutable visible
    invisible up down out back once twice
    """
)
_ENGLISH_ENDING = re.compile(
    r".{3,}(?:[^e]ed|ing|ly|[ai]ble|less|tion|sion|ous|ness|ment|ity|ized?|[ts]ive|ical|[ae]tic|ary|ful)"
)

# Algorithms, encodings, products and quantities, which mix letters and digits as passwords do.
_TERM = re.compile(
    r"""
    argon2(?:id|i|d)?|[bs]crypt|yescrypt|pbkdf2|(?:hmac)?sha[0-9]{0,3}(?:sum|crypt)?|md[45]|blake[23][bs]?
    |hmac|aes[0-9]{0,3}|rsa[0-9]{0,4}|ecdsa|(?:ed|x|curve)25519|x?chacha20|poly1305|[hrep]s(?:256|384|512)
    |secp[0-9]{3}[kr]1|base(?:16|32|36|58|62|64|85)(?:url)?|b64|utf(?:8|16|32)?(?:mb4)?|latin1|hex
    |uuid(?:v?[0-9])?|oauth[12]?|oidc|saml2?|jw[tek]s?|x509|pkcs[0-9]{0,2}|fido2|[2m]fa|totp|ntlm(?:v2)?
    |wpa[23]?|tls(?:v?1)?|ldap|kerberos|scram|ipv[46]|k[38]s|ec2|s3|e2e|i18n|auth0|erc[0-9]{0,4}
    |rfc[0-9]{0,4}|iso[0-9]{0,5}|cve|zxcvbn|1password|bitwarden|lastpass|keepass(?:xc?)?|doppler|sops
    |u?int(?:8|16|32|64)|uint8array|float(?:32|64)|python[23]|psycopg[23]|sqlite3|boto3|v[0-9]{1,2}
    |[0-9]{1,5}(?:[kmg]i?b|bits?|bytes?|chars?|ms|min|days?|[smhdx])
    |bits?|bytes?|characters?|chars?|digits?|[0-9]{1,2}(?:st|nd|rd|th)
    """,
    re.VERBOSE,
)


def is_ordinary(word: str) -> bool:
    """Whether a word in lower case is one that people use when they talk about secrets."""
    return word in NAMING or word in _ENGLISH or is_term(word) or bool(_ENGLISH_ENDING.fullmatch(word))


def is_used_in_names(word: str) -> bool:
    """Whether a word in lower case is one that programmers build names from."""
    return word in NAMING or word in _TRADE or word.removesuffix("s") in _TRADE or is_term(word)


def is_long_naming_word(word: str) -> bool:
    """Whether it is a word for names that is too long for random letters to spell by chance."""
    return len(word) >= 5 and (word in NAMING or word in _TRADE)


def is_term(word: str) -> bool:
    return bool(_TERM.fullmatch(word))
