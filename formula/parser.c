/* Precedence climbing. */
#include "formula/parser.h"

#include "core/spelling.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const carom_parser *parser;
    carom_tree *tree;
    const char *text, *at;
    int depth;
    carom_error *err;
} parsing;

#define refuse(p, ...) \
    (carom_error_set((p)->err, __VA_ARGS__), (p)->parser->locate((p)->parser->context, (p)->err), CAROM_BAD_INPUT)

enum { OF_SELECTION, OF_OR, OF_AND, OF_COMPARISON, OF_SUM, OF_PRODUCT, OF_POWER };

/* One that begins another comes after it. */
static const struct infix {
    const char *sign;
    int precedence;
    carom_op op;
    bool is_swapped;
} INFIXES[] = {{"||", OF_OR, OP_OR},
               {"&&", OF_AND, OP_AND},
               {"<=", OF_COMPARISON, OP_LESS_OR_EQUAL},
               {">=", OF_COMPARISON, OP_LESS_OR_EQUAL, true},
               {"==", OF_COMPARISON, OP_EQUAL},
               {"!=", OF_COMPARISON, OP_UNEQUAL},
               {"<", OF_COMPARISON, OP_LESS},
               {">", OF_COMPARISON, OP_LESS, true},
               {"+", OF_SUM, OP_ADD},
               {"-", OF_SUM, OP_SUBTRACT},
               {"*", OF_PRODUCT, OP_MULTIPLY},
               {"/", OF_PRODUCT, OP_DIVIDE},
               {"^", OF_POWER, OP_POWER}};

static carom_term sign_of(carom_tree *t, carom_term a) {
    return term_binary(t, OP_SUBTRACT, term_binary(t, OP_LESS, ZERO, a), term_binary(t, OP_LESS, a, ZERO));
}

static carom_term modulo(carom_tree *t, carom_term a, carom_term b) {
    const carom_term whole = term_unary(t, OP_floor, term_binary(t, OP_DIVIDE, a, b));
    return term_binary(t, OP_SUBTRACT, a, term_binary(t, OP_MULTIPLY, b, whole));
}

enum { ANY_COUNT = -1 };

/* The functions beside CAROM_FUNCTIONS. Each has an operation, a group of draws, or is made of others. */
#define OTHER_FUNCTIONS(X)                     \
    X(ln, 1, .op = OP_log)                     \
    X(pow, 2, .op = OP_POWER)                  \
    X(atan2, 2, .op = OP_ATAN2)                \
    X(abs, 1, .of_one = carom_absolute)        \
    X(sign, 1, .of_one = sign_of)              \
    X(mod, 2, .of_two = modulo)                \
    X(min, ANY_COUNT, .of_two = carom_minimum) \
    X(max, ANY_COUNT, .of_two = carom_maximum) \
    X(random, 0, .draws = UNIFORM_DRAWS)       \
    X(normal, 0, .draws = NORMAL_DRAWS)

#define PLAIN_ROW(name) {.arguments = 1, .op = OP_##name},
#define OTHER_ROW(name, count, how) {.arguments = (count), how},
static const struct function {
    int arguments;
    carom_op op;
    int draws;
    carom_term (*of_one)(carom_tree *, carom_term);
    carom_term (*of_two)(carom_tree *, carom_term, carom_term);
} FUNCTIONS[] = {CAROM_FUNCTIONS(PLAIN_ROW) OTHER_FUNCTIONS(OTHER_ROW)};

#define PLAIN_NAME(name) #name,
#define OTHER_NAME(name, ...) #name,
const char *const carom_function_names[] = {CAROM_FUNCTIONS(PLAIN_NAME) OTHER_FUNCTIONS(OTHER_NAME) NULL};

size_t carom_name_length(const char *text) {
    return strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.");
}

static bool is_next(parsing *p, const char *sign) {
    p->at += strspn(p->at, " \t\r\n");
    return strncmp(p->at, sign, strlen(sign)) == 0;
}

static bool takes(parsing *p, const char *sign) {
    const bool is_there = is_next(p, sign);
    if (is_there) p->at += strlen(sign);
    return is_there;
}

static carom_status refuse_here(parsing *p) {
    const char *text = p->text;
    if (*p->at == ',')
        return refuse(p, "'%.80s' holds a comma; write decimals with a point, as 1.5, and lists in brackets", text);
    if (*p->at == '=') return refuse(p, "'%.80s' holds a single '='; compare with '=='", text);
    if (*p->at == '*' && p->at > text && p->at[-1] == '*')
        return refuse(p, "'%.80s' holds '**'; write a power with '^'", text);
    if (*p->at == '%') return refuse(p, "'%.80s' holds '%%'; write a remainder as mod(a, b)", text);
    if (*p->at == '&' || *p->at == '|' || *p->at == '!' || is_next(p, "and ") || is_next(p, "or "))
        return refuse(p, "cannot read '%.80s' near '%.20s'; join conditions with && or ||, and negate one with == 0",
                      text, p->at);
    int depth = 0;
    for (const char *letter = text; *letter; letter++) depth += (*letter == '(') - (*letter == ')');
    if (depth != 0)
        return refuse(p, "the brackets of '%.80s' do not match; close them, and put a formula with a comma in quotes",
                      text);
    return refuse(p,
                  "cannot read the formula '%.80s' near '%.20s'; write a number with no unit, and a product with its "
                  "'*', as in \"2*pi/L\"",
                  text, *p->at ? p->at : "its end");
}

static carom_status parse_from(parsing *p, int precedence, carom_term *term);

static carom_status parse_arguments(parsing *p, const char *name, const struct function *f, carom_term *term) {
    carom_term last = NO_TERM;
    int count = 0;
    for (bool goes_on = !is_next(p, ")"); goes_on; goes_on = takes(p, ",")) {
        TRY(parse_from(p, OF_SELECTION, count++ == 0 ? term : &last));
        if (f->of_two && count > 1) *term = f->of_two(p->tree, *term, last);
    }
    if (!takes(p, ")")) return refuse_here(p);
    if (f->arguments == ANY_COUNT ? count == 0 : count != f->arguments)
        return refuse(p, "'%s' takes %s, and has %d in '%.80s'; give it so many, with decimals written as 1.5", name,
                      (const char *[]){"one argument or more", "no argument", "one argument",
                                       "two arguments"}[f->arguments - ANY_COUNT],
                      count, p->text);
    if (f->draws)
        *term = carom_input(p->tree, f->draws, p->tree->draws++);
    else if (f->of_one)
        *term = f->of_one(p->tree, *term);
    else if (!f->of_two)
        *term = term_binary(p->tree, f->op, *term, last);
    return CAROM_OK;
}

CAROM_SELDOM carom_status parse_operator(parsing *p, int name, carom_term *term) {
    enum { MOST_ARGUMENTS = 8 };
    const carom_operators *operators = p->parser->operators;
    carom_term arguments[MOST_ARGUMENTS + 1];
    int count = 0;
    for (bool goes_on = !is_next(p, ")"); goes_on; goes_on = takes(p, ","), count++)
        TRY(parse_from(p, OF_SELECTION, &arguments[count < MOST_ARGUMENTS ? count : MOST_ARGUMENTS]));
    if (!takes(p, ")")) return refuse_here(p);
    const carom_status status = operators->apply(operators->context, name, count, arguments, term, p->err);
    if (status == CAROM_BAD_INPUT) p->parser->locate(p->parser->context, p->err);
    return status;
}

/* Not inlined, so that its large locals are no part of the recursion. */
CAROM_SELDOM carom_status refuse_function(parsing *p, const char *name) {
    if (!strcasecmp(name, "if") || !strcasecmp(name, "heaviside") || !strcasecmp(name, "step") ||
        !strcasecmp(name, "where"))
        return refuse(p, "'%s' is not a function; a comparison such as (t > 5) gives 1 or 0, and c ? a : b chooses",
                      name);
    carom_spelling spelling = {.word = name};
    carom_spelling_offer_all(&spelling, carom_function_names);
    if (p->parser->operators) carom_spelling_offer_all(&spelling, p->parser->operators->names);
    return refuse(p, "'%s' is not a function; for a product, write '*' before the bracket; or %s", name,
                  carom_spelling_advice(&spelling, ""));
}

static carom_status parse_name(parsing *p, carom_term *term) {
    const size_t length = carom_name_length(p->at);
    char name[LONGEST_NAME + 1];
    snprintf(name, sizeof name, "%.*s", (int)length, p->at);
    if (length > LONGEST_NAME) return refuse(p, "'%.40s' is over %d letters long; shorten it", name, LONGEST_NAME);
    p->at += length;
    if (takes(p, "(")) {
        for (size_t k = 0; k < COUNT_OF(FUNCTIONS); k++)
            if (strcmp(name, carom_function_names[k]) == 0) return parse_arguments(p, name, &FUNCTIONS[k], term);
        for (int k = 0; p->parser->operators && p->parser->operators->names[k]; k++)
            if (strcmp(name, p->parser->operators->names[k]) == 0) return parse_operator(p, k, term);
        return refuse_function(p, name);
    }
    if (strcmp(name, "pi") != 0) return p->parser->find_name(p->parser->context, name, term, p->err);
    *term = carom_number(p->tree, CAROM_PI);
    return CAROM_OK;
}

static carom_status parse_operand(parsing *p, carom_term *term) {
    if (takes(p, "+")) return parse_from(p, OF_POWER, term);
    if (takes(p, "-")) {
        TRY(parse_from(p, OF_POWER, term));
        *term = term_unary(p->tree, OP_NEGATE, *term);
        return CAROM_OK;
    }
    if (takes(p, "(")) {
        TRY(parse_from(p, OF_SELECTION, term));
        return takes(p, ")") ? CAROM_OK : refuse_here(p);
    }
    if (!isdigit((unsigned char)*p->at) && *p->at != '.')
        return carom_name_length(p->at) > 0 ? parse_name(p, term) : refuse_here(p);
    char *end;
    const double value = strtod(p->at, &end);
    const size_t length = (size_t)(end - p->at);
    if (length == 0 || strspn(p->at, "0123456789.eE+-") < length) return refuse_here(p);
    p->at = end;
    *term = carom_number(p->tree, value);
    return CAROM_OK;
}

static const struct infix *next_infix(parsing *p, int precedence) {
    for (const struct infix *infix = INFIXES; infix < INFIXES + COUNT_OF(INFIXES); infix++)
        if (is_next(p, infix->sign)) return infix->precedence >= precedence ? infix : NULL;
    return NULL;
}

/* Takes operators of that precedence or above. A power and a selection group from the right. */
static carom_status parse_from(parsing *p, int precedence, carom_term *term) {
    if (++p->depth > DEEPEST_NESTING)
        return refuse(p, "the formula is nested over %d deep; give some of its parts names", DEEPEST_NESTING);
    *term = ZERO;
    TRY(parse_operand(p, term));
    for (const struct infix *infix, *last = NULL; (infix = next_infix(p, precedence)); last = infix) {
        if (last && op_is_ordering(last->op) && op_is_ordering(infix->op) && !p->parser->chains_comparisons)
            return refuse(p, "'%.80s' chains two comparisons; write a < b && b < c for a < b < c", p->text);
        carom_term right;
        p->at += strlen(infix->sign);
        TRY(parse_from(p, infix->precedence + (infix->op != OP_POWER), &right));
        *term = term_binary(p->tree, infix->op, infix->is_swapped ? right : *term, infix->is_swapped ? *term : right);
    }
    if (precedence == OF_SELECTION && takes(p, "?")) {
        carom_term then = ZERO, otherwise = ZERO;
        TRY(parse_from(p, OF_SELECTION, &then));
        if (!takes(p, ":")) return refuse_here(p);
        TRY(parse_from(p, OF_SELECTION, &otherwise));
        *term = carom_apply(p->tree, OP_SELECT, *term, then, otherwise);
    }
    p->depth--;
    return CAROM_OK;
}

carom_status carom_parse(const carom_parser *parser, const char *text, carom_term *term, carom_error *err) {
    parsing p = {.parser = parser, .tree = parser->tree, .text = text, .at = text, .err = err};
    TRY(parse_from(&p, OF_SELECTION, term));
    if (*p.at) return refuse_here(&p);
    if (!p.tree->is_full) return CAROM_OK;
    return refuse(&p, "the formulas have over %d operations in all; use fewer", MAX_TERMS);
}
