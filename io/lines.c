#include "io/lines.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

bool carom_lines_next(carom_lines *lines) {
    ssize_t length = getline(&lines->text, &lines->capacity, lines->stream);
    if (length <= 0) return false;
    lines->number++;
    lines->has_newline = lines->text[length - 1] == '\n';
    while (length > 0 && (lines->text[length - 1] == '\n' || lines->text[length - 1] == '\r'))
        lines->text[--length] = '\0';
    if (lines->number == 1 && strncmp(lines->text, "\xef\xbb\xbf", 3) == 0) memset(lines->text, ' ', 3);
    return true;
}

char *carom_lines_word(char **cursor) {
    char *word = *cursor + strspn(*cursor, " \t");
    if (!*word) return NULL;
    const bool is_quoted = *word == '"';
    word += is_quoted;
    char *end = word + strcspn(word, is_quoted ? "\"" : " \t");
    *cursor = *end ? end + 1 : end;
    *end = '\0';
    return word;
}

bool carom_lines_number(char *word, double *value) {
    char *end;
    *value = strtod(word, &end);
    if (end > word && (*end == 'D' || *end == 'd')) {
        char *exponent = end, letter = *end;
        *exponent = 'e';
        *value = strtod(word, &end);
        *exponent = letter;
    }
    return end > word && !*end && isfinite(*value);
}

void carom_lines_locate(const carom_lines *lines, const char *at, carom_error *err) {
    carom_error_prefix(err, "%s:%" PRId64 ":%td: ", lines->path, lines->number ? lines->number : 1,
                       at ? at - lines->text + 1 : 1);
}
