#include "io/vtk_read/xml.h"

#include <errno.h>
#include <expat.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    carom_xml_reader *reader;
    XML_Parser parser;
    const char *path;
    char text[64];
    carom_status status;
    carom_error *err;
} parsing;

static void take_status(parsing *p, carom_status status) {
    if (status == CAROM_OK) return;
    p->status = status;
    carom_error_prefix(p->err, "%s:%lu: ", p->path, (unsigned long)XML_GetCurrentLineNumber(p->parser));
    XML_StopParser(p->parser, XML_FALSE);
}

static void open_element(void *context, const char *name, const char **attributes) {
    parsing *p = context;
    carom_xml_reader *reader = p->reader;
    *p->text = '\0';
    take_status(p, reader->open(reader->context, (carom_xml_element){.name = name, .attributes = attributes}, p->err));
    if (p->status != CAROM_OK || !reader->last || strcmp(name, reader->last) != 0) return;
    reader->rest = XML_GetCurrentByteIndex(p->parser) + XML_GetCurrentByteCount(p->parser);
    XML_StopParser(p->parser, XML_FALSE);
}

/* Expat closes an empty element even after it has been stopped. */
static void close_element(void *context, const char *name) {
    parsing *p = context;
    if (p->status == CAROM_OK && p->reader->close)
        take_status(p, p->reader->close(p->reader->context, name, p->text, p->err));
}

static void add_text(void *context, const char *text, int length) {
    parsing *p = context;
    size_t kept = strlen(p->text);
    for (int k = 0; k < length && kept + 1 < sizeof p->text; k++)
        if (kept > 0 || !strchr(" \t\n", text[k])) p->text[kept++] = text[k];
    p->text[kept] = '\0';
}

static carom_status unreadable(const char *path, carom_error *err) {
    return carom_fail(err, CAROM_BAD_INPUT, "%s: cannot read it: %s; check the path", path, strerror(errno));
}

static carom_status parse(parsing *p, FILE *stream) {
    char block[4096];
    size_t length;
    do {
        length = fread(block, 1, sizeof block, stream);
        if (ferror(stream)) return unreadable(p->path, p->err);
        if (XML_Parse(p->parser, block, (int)length, length == 0) == XML_STATUS_OK) continue;
        if (p->status != CAROM_OK || p->reader->rest > 0) return p->status;
        p->reader->is_cut_off = length == 0;
        if (length == 0) return CAROM_OK;
        return carom_fail(
            p->err, CAROM_BAD_INPUT, "%s:%lu: this is not sound XML: %s; give a file that a `fields` output wrote",
            p->path, (unsigned long)XML_GetCurrentLineNumber(p->parser), XML_ErrorString(XML_GetErrorCode(p->parser)));
    } while (length > 0);
    return CAROM_OK;
}

carom_status carom_xml_open(const char *path, FILE **stream, carom_error *err) {
    struct stat file;
    if (stat(path, &file) != 0) return unreadable(path, err);
    if (!S_ISREG(file.st_mode)) return carom_fail(err, CAROM_BAD_INPUT, "%s: this is not a file; name one", path);
    *stream = fopen(path, "re");
    return *stream ? CAROM_OK : unreadable(path, err);
}

carom_status carom_xml_read(carom_xml_reader *reader, FILE *stream, const char *path, carom_error *err) {
    parsing p = {.reader = reader, .parser = XML_ParserCreate(NULL), .path = path, .err = err};
    if (!p.parser) return carom_out_of_memory(err);
    XML_SetUserData(p.parser, &p);
    XML_SetElementHandler(p.parser, open_element, close_element);
    XML_SetCharacterDataHandler(p.parser, add_text);
    const carom_status status = parse(&p, stream);
    XML_ParserFree(p.parser);
    return status;
}

const char *carom_xml_attribute(carom_xml_element element, const char *name, const char *otherwise) {
    for (const char **pair = element.attributes; *pair; pair += 2)
        if (strcmp(pair[0], name) == 0) return pair[1];
    return otherwise;
}

bool carom_xml_numbers(const char *text, int count, double *numbers) {
    for (int k = 0; k < count; k++) {
        char *end;
        numbers[k] = strtod(text, &end);
        if (end == text || !isfinite(numbers[k])) return false;
        text = end;
    }
    return !text[strspn(text, " \t\n")];
}
