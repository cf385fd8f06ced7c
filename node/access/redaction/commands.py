"""Passwords that programs take without naming them, as in `mysql -pX`."""

from hivenode.node.access.redaction.places import place
from hivenode.node.access.redaction.rules import Certainty, Expected, Rule

# The other arguments of the same command, which may go on over several lines.
_ARGUMENTS = r"(?:(?: \\\r?\n)?[ \t]{1,16}+(?![|;&])\S{1,200}+){0,16}?(?: \\\r?\n)?[ \t]{1,16}+"
_WORD = r"[^\s-]\S{0,100}+"
_USER_FLAG = r" (?:-[uU]|--user(?:name)?|--login)[ =](?!\S{1,100}\.(?:py|sh|txt) )"
# After `-p`, these are a port, a setting, or a name such as MySQL's database `shop2`.
_NO_PORT = r"(?![0-9:.]+(?:/\w+)?(?![^\s,;)`])|\w+[=:]|[a-z]+[0-9]?(?![^\s,;)`])|\w+ [<>])"


def _after(programs: str, lead: str, certainty: Certainty = Certainty.STATED) -> Rule:
    """A rule for a password that follows `lead`, such as a flag, among the arguments of these programs.

    Give a lower certainty where prose that mentions the flag could match too.
    """
    return place(programs, rf"\b(?:{programs})[\w.-]{{0,12}}+{_ARGUMENTS}(?:{lead})", certainty)


def _user_and(separator: str) -> str:
    return rf"""["']?[^\s"'{separator}]{{0,100}}+{separator}(?!//)"""


RULES = (
    _after("mysql|mariadb", r"-p(?!(?:assword|ort|rotocol)\b|[0-9]+:[0-9])", Certainty.LITERAL),
    _after("7z|unrar", "-p", Certainty.LITERAL),
    place("sshpass", r"\bsshpass -p ?", Certainty.STATED),
    _after("redis-cli|valkey-cli", "-a "),
    # After a space MySQL expects a database's name, but people do put the password there.
    _after("mysql", r"-p (?![a-z_]*[0-9:]*(?!\S))", Certainty.NEARBY),
    _after("login|keychain", r"-p (?![0-9:]+\b)", Certainty.NEARBY),
    _after("mongo|cqlsh|cypher-shell", r"-p (?![0-9:]+\b)"),
    # Whatever the program, a flag for the user suggests that these give the password.
    place(
        " -p| -w ",
        rf"{_USER_FLAG}{_WORD}{_ARGUMENTS}(?:-[pPw] |-p(?=\S{{0,30}}[0-9])){_NO_PORT}",
        Certainty.NEARBY,
    ),
    place(" -p ", rf" -[pP] {_NO_PORT}(?={_WORD}{_USER_FLAG})", Certainty.NEARBY),
    place(" -u |--user ", rf"{_USER_FLAG}[A-Za-z][\w.@-]{{0,60}}+:(?!//)", Certainty.NEARBY),
    place(" /p:", rf" /u:{_WORD}{_ARGUMENTS}/p:(?!\w+=)", Certainty.STATED),
    place(
        "login", rf"\b(?:docker|podman|registry|az|oc|cf|skopeo) login{_ARGUMENTS}-p[ =]", Certainty.STATED
    ),
    _after("sqlcmd|bcp|mosquitto_|ipmitool|unzip|zip|security import", "-P ?"),
    # Many other programs take a password so, and many take something else.
    place(" -p | /p:", r" (?:-[pP] |/p:)", Certainty.DISTANT),
    place("mc alias set", rf"\bmc alias set {_WORD} {_WORD} {_WORD} ", Certainty.STATED),
    _after("ldap", "-w "),
    _after("snmp", "-[cAX] ", Certainty.NEARBY),
    _after("mysqladmin|nmcli", "password "),
    _after("ssh-keygen", "-[NP] "),
    _after("openssl", "-[kK] "),
    # Some services take their key in the user's place, and many programs take one after `-k`.
    place(
        "curl",
        rf"""\bcurl{_ARGUMENTS}-u ["']?(?P<value>[\w-]{{20,}}+):[xX]?(?![^\s"'])""",
        Certainty.LITERAL,
        Expected.POSSIBLE_KEY,
    ),
    place(" -k ", r" -k (?=[\w+/=-]{24,}+(?!\S))", Certainty.DISTANT, Expected.POSSIBLE_KEY),
    place("pass:", r"""-pass(?:in|out|word)? ["']?pass:""", Certainty.LITERAL),
    _after(
        "curl|http|xh",
        rf"(?:-[a-zA-Z]{{0,4}}[uU] ?|-a |--(?:proxy-)?user[ =]|--auth[ =]){_user_and(':')}",
        Certainty.LITERAL,
    ),
    _after("smbclient|rpcclient", rf"-U ?{_user_and('%')}", Certainty.LITERAL),
    _after("lftp", rf"-u {_user_and(',')}", Certainty.LITERAL),
    place(
        "htpasswd",
        rf"\bhtpasswd -(?=[a-zA-Z]{{0,4}}b)(?:\w{{0,4}}n\w{{0,4}}|\w{{1,5}} {_WORD}) {_WORD} ",
        Certainty.STATED,
    ),
    place("rabbitmqctl", rf"\brabbitmqctl (?:add_user|change_password) {_WORD} ", Certainty.STATED),
    place("enable secret", r"\benable secret (?:0 )?", Certainty.NEARBY),
    place("net user", rf"\bnet user {_WORD} ", Certainty.NEARBY),
    place("sonar.login=", r"sonar\.login=", Certainty.ASSIGNED, Expected.KEY),
    place("vault login", r"\bvault login ", Certainty.NEARBY),
    place("auth ", r"\bAUTH (?:[a-z]{1,20} )?", Certainty.NEARBY),
    place("sqlplus", r"\bsqlplus (?:-\w )?\w{1,40}/(?P<value>[^\s@]{1,100})", Certainty.LITERAL),
    place(
        "identified ", r"(?i)\bidentified (?:with \w{1,40} )?by (?=')|(?-i:IDENTIFIED BY )", Certainty.STATED
    ),
    place("securestring", r"(?i)ConvertTo-SecureString (?:-String )?(?=[\"'])", Certainty.STATED),
    # A password that is piped to the program which asks for it.
    place(
        "-stdin|sudo -s|--with-token",
        r"\b(?:echo|printf) (?:-n )?(?=[^|\n]{1,200}+\|[^|\n]{0,200}?(?:-stdin|sudo -S|--with-token))",
        Certainty.STATED,
    ),
    place(
        "chpasswd", rf"\becho (?=[^|\n]{{1,200}}+\| ?(?:sudo )?chpasswd){_user_and(':')}", Certainty.LITERAL
    ),
)
