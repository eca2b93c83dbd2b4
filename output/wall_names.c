#include "output/wall_names.h"

#include "core/spelling.h"

carom_status carom_output_read_walls(carom_model *model, const carom_node *names, carom_output *output,
                                     carom_error *err) {
    TRY_TAKE(&model->arena, output->recorded_walls, model->walls.count, err);
    for (int k = 0; k < model->walls.count; k++) output->recorded_walls[k] = !names;
    for (int n = 0; names && n < names->count; n++) {
        carom_spelling spelling = {.word = names->items[n]->text};
        int k = 0;
        for (; k < model->walls.count && strcmp(model->walls.each[k].name, spelling.word) != 0; k++)
            carom_spelling_offer(&spelling, model->walls.each[k].name);
        if (k == model->walls.count)
            return node_fail(err, names->items[n], "there is no wall '%.80s'; %s", spelling.word,
                             carom_spelling_advice(&spelling, ""));
        output->recorded_walls[k] = true;
    }
    return CAROM_OK;
}
