/* What the particles will be like, before any is placed. */
#include "model/init/molecules/paths.h"
#include "model/init/properties.h"

/* Of the particle that lies so far, from 0 to 1, through the source's. */
static double diameter_at(const carom_model *model, const carom_source *source, double fraction) {
    const carom_snapshot *file = source->snapshot;
    if (source->given.diameter) return carom_sizes_quantile(&source->sizes, fraction);
    const size_t i = file && file->frame.count > 0 ? (size_t)(fraction * (double)(file->frame.count - 1)) : 0;
    int type = 0;
    if (!source->shares && file && file->frame.count > 0) type = source->type_of_species[file->frame.type[i]];
    for (double below = 0; source->shares && type + 1 < model->type_count; type++) {
        below += source->shares[type];
        if (below >= fraction && source->shares[type] > 0) break;
    }
    const bool is_of_file = file && file->frame.count > 0 &&
                            (source->given.diameters || (file->file.has_diameters && model->types[type].diameter < 0));
    return is_of_file ? file->frame.diameter[i] : type_diameter(&model->types[type]);
}

static void count_file(const carom_model *model, const carom_source *source, carom_census *census) {
    const carom_snapshot *file = source->snapshot;
    const double count = (double)file->frame.count, copies = source->expected / fmax(1, count);
    for (int kind = 0; kind < GROUP_KINDS; kind++)
        census->groups[kind] += copies * (double)file->topology.of[kind].list.count;
    census->attributes |= file->frame.attributes;
    for (size_t i = 0; i < file->frame.count; i++) {
        if (!source->shares)
            census->population[source->type_of_species[file->frame.type[i]]] += (int64_t)fmin(copies, 1e9);
        census->largest_charge = fmax(census->largest_charge, fabs(frame_attribute(&file->frame, ATTRIBUTE_charge, i)));
        census->largest_diameter =
            fmax(census->largest_diameter, diameter_at(model, source, fmin(1, ((double)i + 0.5) / fmax(1, count - 1))));
    }
}

void carom_model_take_census(carom_model *model) {
    carom_census *census = &model->census;
    for (const carom_source *source = model->sources; source < model->sources + model->source_count; source++) {
        census->count += source->expected;
        for (int type = 0; type < model->type_count && source->shares; type++)
            census->population[type] += (int64_t)fmin(1e15, ceil(source->expected * source->shares[type]));
        for (int kind = 0; kind < carom_path_kinds_of(model) && source->kind == SOURCE_CHAINS; kind++)
            census->groups[kind] +=
                source->expected + kind * (double)source->given.chains * pow((double)source->given.arms, 2) / 2;
        census->attributes |= source->attributes | (source->needs_molecule_ids ? ATTRIBUTE_BIT(molecule) : 0);
        census->largest_charge = fmax(census->largest_charge, fabs(source->given.attribute[ATTRIBUTE_charge]));
        if (source->snapshot)
            count_file(model, source, census);
        else
            census->largest_diameter = fmax(census->largest_diameter, carom_source_largest_diameter(model, source));
    }
    for (const carom_type *type = model->types; type < model->types + model->type_count; type++) {
        census->attributes |= type->attributes;
        census->largest_charge = fmax(census->largest_charge, fabs(type->attribute[ATTRIBUTE_charge]));
    }
    if (model_has_force(model, "active")) census->attributes |= ORIENTATION_BITS;
    for (int kind = 0; kind < GROUP_KINDS; kind++) census->all_groups += census->groups[kind];
    const carom_source *source = model->sources;
    double before = 0;
    for (int k = 0; k < CENSUS_SAMPLES && census->count > 0; k++) {
        const double at = census->count * (k + 0.5) / CENSUS_SAMPLES;
        while (before + source->expected < at) before += source++->expected;
        census->diameters[k] = diameter_at(model, source, (at - before) / source->expected);
    }
}
