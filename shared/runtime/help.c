#include "runtime/help.h"

#include "core/option_table.h"

#include <inttypes.h>
#include <stdio.h>

void help_print_usage(const SourceKind *kind)
{
    printf("%s sends the committed changes of %s as Debezium's events.\n\n", kind->program,
           kind->database);
    fputs(
        "Commands:\n"
        "  run CONFIG [--output DIR|-] [--format avro|json] [--until-caught-up]\n"
        "             [--worker FILE] [--set KEY=VALUE]...\n"
        "      Deliver to Kafka (bootstrap.servers), to files in DIR, or with - to standard "
        "output.\n"
        "      CONFIG is a Debezium connector config, as JSON or .properties.\n"
        "  peek CONFIG [--limit N] [--follow]\n"
        "      Show the coming records, readable. Nothing is moved or stored.\n"
        "  adopt CONFIG [--dry-run] [--at POSITION]\n"
        "      Take over from a stopped Debezium, an existing slot or a given position.\n"
        "  drop CONFIG [--yes]\n"
        "      Remove the slot and the stored position, after asking.\n"
        "  load CONFIG FILE|-\n"
        "      Deliver frames that pg_recvlogical captured with CONFIG's options.\n"
        "  snapshot CONFIG [--stop] TABLE...\n"
        "      Have the connector send these tables again while its stream goes on, or stop that.\n"
        "  cat [--readable] [FILE|-]...\n"
        "      Print frames or Avro files as lines of JSON.\n"
        "  help [properties|PROPERTY]\n"
        "      Describe all properties, or those whose name holds PROPERTY.\n"
        "  --version\n\n"
        "Each command with a CONFIG takes the --output, --format, --worker and --set of its "
        "run.\n\n"
        "Exit status: 0 done or stopped by a signal; 2 usage or config;\n"
        "3 a stop that a restart will not cure; 1 anything else.\n",
        stdout);
}

static void print_choices(const char *choices)
{
    for (const char *choice = choices; choice;) {
        const char *bar = strchr(choice, '|');
        printf("`%.*s`%s", (int)strcspn(choice, "|"), choice, bar ? ", " : "");
        choice = bar ? bar + 1 : NULL;
    }
}

static void print_default(const OptionSpec *spec)
{
    if (spec->flags & OPTION_REQUIRED)
        printf("required");
    else if (spec->default_value)
        printf("`%s`", spec->default_value);
    if (spec->debezium_default)
        printf(" (Debezium: `%s`)", spec->debezium_default);
}

static void print_meaning(const OptionSpec *spec)
{
    if (spec->kind == OPTION_IGNORED) {
        printf("No meaning here: %s.", spec->help);
    } else if (spec->kind == OPTION_REFUSED) {
        printf("Refused: %s.%s", spec->help, spec->choices ? " Accepted: " : "");
        print_choices(spec->choices);
    } else if (spec->choices && spec->kind != OPTION_BOOLEAN) {
        printf("%s Values: ", spec->help);
        print_choices(spec->choices);
    } else if (spec->kind == OPTION_INTEGER && spec->most != INT32_MAX) {
        printf("%s From %" PRId64 " to %" PRId64 ".", spec->help, spec->least, spec->most);
    } else {
        printf("%s", spec->help);
    }
}

static const char *database_mark(unsigned flags)
{
    return flags & OPTION_ONLY_POSTGRESQL ? " (PostgreSQL)"
           : flags & OPTION_ONLY_MYSQL    ? " (MySQL)"
                                          : "";
}

static void print_kind(OptionKind kind, const char *title)
{
    printf("\n## %s\n\n| Property | |\n|---|---|\n", title);
    for (const OptionSpec *spec = OPTION_SPECS; spec < OPTION_SPECS + OPTION_SPEC_COUNT; spec++) {
        if (spec->kind != kind)
            continue;
        printf("| `%s`%s | ", spec->name, database_mark(spec->flags));
        print_meaning(spec);
        printf(" |\n");
    }
}

static void print_alias_side(const char *name, const char *value)
{
    printf("| `%s%s%s` ", name, value ? "=" : "", value ? value : "");
}

void help_print_properties(void)
{
    printf("# Properties\n\n"
           "`make docs` writes this page from `shared/core/option_table.c`. Any other property is "
           "refused.\n"
           "Those marked † shape the output, and are also options of the plugin.\n");
    for (const OptionSpec *spec = OPTION_SPECS; spec < OPTION_SPECS + OPTION_SPEC_COUNT; spec++) {
        if (spec->kind == OPTION_HEADING) {
            printf("\n## %s\n\n| Property | Default | Meaning |\n|---|---|---|\n", spec->name);
        } else if (spec->kind < OPTION_IGNORED) {
            bool for_plugin =
                (spec->flags & OPTION_SHAPES) && option_applies(spec->flags, SCOPE_PLUGIN);
            printf("| `%s`%s%s | ", spec->name, for_plugin ? " †" : "", database_mark(spec->flags));
            print_default(spec);
            printf(" | ");
            print_meaning(spec);
            printf(" |\n");
        }
    }
    print_kind(OPTION_IGNORED, "Accepted, and noted in the log");
    print_kind(OPTION_REFUSED, "Refused");
    printf("\n## Older names\n\n| Older | Read as |\n|---|---|\n");
    for (const OptionAlias *alias = OPTION_ALIASES; alias < OPTION_ALIASES + OPTION_ALIAS_COUNT;
         alias++) {
        print_alias_side(alias->name, alias->value);
        print_alias_side(alias->current_name, alias->current_value);
        printf("|\n");
    }
}

bool help_print_matching(OptionScope scope, const char *part)
{
    bool found = false;
    for (const OptionSpec *spec = OPTION_SPECS; spec < OPTION_SPECS + OPTION_SPEC_COUNT; spec++) {
        if (spec->kind == OPTION_HEADING || !option_applies(spec->flags, scope) ||
            !strcasestr(spec->name, part))
            continue;
        printf("%s  ", spec->name);
        print_default(spec);
        printf("\n    ");
        print_meaning(spec);
        printf("\n");
        found = true;
    }
    return found;
}
