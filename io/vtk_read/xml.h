/* io/vtk_read/xml.h: the elements of one of VTK's XML files, as Expat finds them. */
#pragma once

#include "core/error.h"

#include <stdio.h>
#include <sys/types.h>

typedef struct {
    const char *name;
    const char **attributes; /* names and values in turn, and then NULL */
} carom_xml_element;

typedef struct {
    void *context;
    /* A failure's message is given the file and the line. */
    carom_status (*open)(void *context, carom_xml_element element, carom_error *err);
    /* Optional: is given the start of the text since the last tag. */
    carom_status (*close)(void *context, const char *name, const char *text, carom_error *err);
    const char *last; /* optional: an element whose content is no XML, at which reading ends */
    /* These two are set by reading. */
    off_t rest;      /* where that content begins, or 0 */
    bool is_cut_off; /* the file ends before its elements do; which is no failure */
} carom_xml_reader;

/* Opens a regular file. */
carom_status carom_xml_open(const char *path, FILE **stream, carom_error *err);
carom_status carom_xml_read(carom_xml_reader *reader, FILE *stream, const char *path, carom_error *err);

const char *carom_xml_attribute(carom_xml_element element, const char *name, const char *otherwise);
/* Whether the text is just so many finite numbers. */
bool carom_xml_numbers(const char *text, int count, double *numbers);
