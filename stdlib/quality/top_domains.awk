# Turns the Public Suffix List into C initialisers, one or more for each top-level domain.
function emit(name, kind) {
    printf "{ \"%s\", %s },\n", name, kind
}

/===END ICANN DOMAINS===/ { exit }

# An international domain has its ASCII spelling in a comment, which ends with its country if any.
$1 == "//" && $2 ~ /^xn--[a-z0-9-]+$/ { emit($2, / : [A-Z][A-Z]$/ ? "LR_TLD_COUNTRY" : "LR_TLD_GENERIC") }

NF > 0 && $1 !~ /^\/\// {
    name = $1
    sub(/.*\./, "", name)
    if (name == "arpa")
        emit(name, "LR_TLD_INFRASTRUCTURE")
    else if (name ~ /^[a-z]+$/ && name != "onion")
        emit(name, length(name) == 2 ? "LR_TLD_COUNTRY" : "LR_TLD_GENERIC")
}
