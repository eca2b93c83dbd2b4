#include "model/resume_check.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const carom_node *parameters;
    bool *is_used; /* each parameter, by what has been run */
    char path[256];
    carom_error *err;
} comparison;

/* A name in any text counts, which errs on the safe side. */
static void note_parameters(comparison *c, const char *text) {
    for (const char *at = text; *at; at += *at != '\0') {
        const char *word = at;
        while (isalnum((unsigned char)*at) || *at == '_') at++;
        for (int k = 0; at > word && isalpha((unsigned char)*word) && c->parameters && k < c->parameters->count; k++) {
            const carom_node *parameter = c->parameters->items[k];
            if (c->is_used[k] || strncmp(parameter->key, word, (size_t)(at - word)) != 0 || parameter->key[at - word])
                continue;
            c->is_used[k] = true;
            note_parameters(c, parameter->text);
        }
    }
}

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* A folder of inputs may have moved. Their digests vouch for what they hold. */
static bool is_same_text(const comparison *c, const carom_node *now, const char *earlier) {
    if (carom_key_names_file(now->key) && now != carom_node_get(c->parameters, now->key))
        return strcmp(base_name(now->text), base_name(earlier)) == 0;
    char *ends[2];
    const bool is_same_number = strtod(now->text, &ends[0]) == strtod(earlier, &ends[1]) && !*ends[0] && !*ends[1];
    return strcmp(now->text, earlier) == 0 || (is_same_number && *earlier && *now->text);
}

static const char *shown(const carom_node *node) {
    return !node ? "absent" : node->kind == NODE_TEXT ? node->text : carom_node_describe(node);
}

static carom_status refuse(const comparison *c, const carom_node *at, const carom_node *now,
                           const carom_node *earlier) {
    return node_fail(c->err, at,
                     "%s was %.80s in the run so far, and is now %.80s; to resume, put it back and make the change in "
                     "the `set` of a new "
                     "stage, or start afresh with --overwrite",
                     c->path + 1, shown(earlier), shown(now));
}

/* `but_for` lists keys of these two maps, each between spaces. */
static carom_status compare(comparison *c, const carom_node *now, const carom_node *earlier, const char *but_for);

static carom_status compare_items(comparison *c, const carom_node *parent, const char *key, const carom_node *now,
                                  const carom_node *earlier, const char *but_for) {
    const size_t length = strlen(c->path);
    snprintf(c->path + length, sizeof c->path - length, ".%s", key);
    /* A later release may have keys with defaults that an earlier one lacked. */
    if (now && !earlier && !now->is_default) return refuse(c, now, now, earlier);
    if (!now) return refuse(c, parent, now, earlier);
    if (earlier) TRY(compare(c, now, earlier, but_for));
    c->path[length] = '\0';
    return CAROM_OK;
}

static bool is_listed(const char *key, const char *list) {
    const char *at = *key ? strstr(list, key) : NULL;
    return at && at[-1] == ' ' && at[strlen(key)] == ' ';
}

static carom_status compare(comparison *c, const carom_node *now, const carom_node *earlier, const char *but_for) {
    if (now->kind != earlier->kind || (now->kind == NODE_TEXT && !is_same_text(c, now, earlier->text)))
        return refuse(c, now, now, earlier);
    note_parameters(c, now->text);
    for (int k = 0; now->kind == NODE_LIST && (k < now->count || k < earlier->count); k++) {
        char index[16];
        snprintf(index, sizeof index, "%d", k);
        TRY(compare_items(c, now, index, k < now->count ? now->items[k] : NULL,
                          k < earlier->count ? earlier->items[k] : NULL, ""));
    }
    for (int k = 0; now->kind == NODE_MAP && k < now->count + earlier->count; k++) {
        const char *key = k < now->count ? now->items[k]->key : earlier->items[k - now->count]->key;
        if (!is_listed(key, but_for) && (k < now->count || !carom_node_get(now, key)))
            TRY(compare_items(c, now, key, carom_node_get(now, key), carom_node_get(earlier, key), ""));
    }
    return CAROM_OK;
}

static carom_status compare_scenes(comparison *c, const carom_model *model, const carom_node *earlier, int stage) {
    const carom_node *earlier_run = carom_node_get(earlier, "run");
    const carom_node *earlier_parameters = carom_node_get(earlier, "parameters");
    TRY(compare(c, model->root, earlier, " parameters run view "));
    snprintf(c->path, sizeof c->path, ".run");
    for (int k = 0; earlier_run && k <= stage && k < earlier_run->count; k++) {
        char index[16];
        snprintf(index, sizeof index, "%d", k);
        TRY(compare_items(c, model->run, index, k < model->run->count ? model->run->items[k] : NULL,
                          earlier_run->items[k], k == stage ? " steps time photons " : ""));
    }
    snprintf(c->path, sizeof c->path, ".parameters");
    for (int k = 0; c->parameters && k < c->parameters->count; k++) {
        const carom_node *parameter = c->parameters->items[k];
        if (c->is_used[k])
            TRY(compare_items(c, c->parameters, parameter->key, parameter,
                              carom_node_get(earlier_parameters, parameter->key), ""));
    }
    return stage < model->stage_count
               ? CAROM_OK
               : node_fail(c->err, model->run, "the checkpoint is in a later stage than there is; put the stages back");
}

static bool begin_comparison(comparison *c, const carom_model *model, carom_error *err) {
    *c = (comparison){.parameters = carom_node_get(model->root, "parameters"), .err = err};
    c->is_used = calloc(c->parameters ? (size_t)c->parameters->count + 1 : 1, sizeof *c->is_used);
    return c->is_used;
}

carom_status carom_model_check_continues(const carom_model *model, const carom_node *earlier, int stage,
                                         carom_error *err) {
    comparison c;
    if (!begin_comparison(&c, model, err)) return carom_out_of_memory(err);
    const carom_status status = compare_scenes(&c, model, earlier, stage);
    free(c.is_used);
    return status;
}

bool carom_model_is_of_scene(const carom_model *model, const carom_node *root) {
    comparison c;
    const bool is_same = begin_comparison(&c, model, NULL) && compare(&c, model->root, root, "") == CAROM_OK;
    free(c.is_used);
    return is_same;
}
