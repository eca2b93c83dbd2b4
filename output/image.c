/* Images and videos. */
#include "output/outputs.h"

/* An image has only the first. */
static const carom_key PICTURE_KEYS[] = {
    {KEY(carom_picture_settings, size, KEY_LIST), .form = "[width, height]",
     .doc = "In pixels, up to 32,000 each, or 8,192 for a video. Default: [1920, 1080]."},
    {KEY(carom_picture_settings, frame_rate, KEY_NUMBER), .range = POSITIVE, .fallback = "30",
     .doc = "Frames in a second of playing."},
};

static carom_status read_picture(carom_model *model, carom_reader *reader, carom_output *output, carom_error *err) {
    carom_picture_settings *settings = output->settings;
    const carom_node *entry = output->node;
    const bool is_video = settings->frame_rate > 0;
    const int longest = is_video ? LONGEST_VIDEO_SIDE : LONGEST_PICTURE_SIDE;
    int64_t size[2] = {1920, 1080};
    if (settings->size) TRY(carom_expect_list(settings->size, "size", 2, err));
    for (int k = 0; k < 2 && settings->size; k++) {
        const carom_node *side = settings->size->items[k];
        TRY(carom_read_integer(reader, side, "size", POSITIVE, &size[k], err));
        if (size[k] < SHORTEST_PICTURE_SIDE || size[k] > longest)
            return node_fail(err, side, "a %s's side has from %d to %d pixels; give such a size",
                             is_video ? "video" : "picture", SHORTEST_PICTURE_SIDE, longest);
        if (is_video && size[k] % 2)
            return node_fail(err, side, "players need a video's sides to be even; make this %d", (int)size[k] + 1);
    }
    if (is_video && (settings->frame_rate < 0.1 || settings->frame_rate > 1000))
        return node_fail(err, carom_node_get(entry, "frame_rate"), "give from 0.1 to 1000 frames a second");
    if (is_video && !carom_node_get(entry, "every") && !carom_node_get(entry, "interval"))
        carom_model_warn(model, entry->place, "the video has only the first and the last frame; give it an `interval`");
    settings->pixels[0] = (int)size[0];
    settings->pixels[1] = (int)size[1];
    return CAROM_OK;
}

static carom_status draw(carom_output_run *output, carom_error *err) {
    return carom_image_writer_draw(output->all->image_writer, output->index, err);
}

static double seconds(const carom_output_run *output) {
    (void)output;
    return 2;
}

const carom_writer carom_image_output = {
    .name = "image",
    .form = "`NAME.png`",
    .doc = "A [picture](pictures.md#images-and-videos), drawn as `view` says. In the name, `{}` stands for its number; "
           "without that, each replaces the last.",
    .ending = ".png",
    .needs = NEEDS_PARTICLES | NEEDS_FIELDS | NEEDS_MEMBERS,
    .is_numbered = true,
    .draws = true,
    .keys = PICTURE_KEYS,
    .key_count = 1,
    .settings_bytes = sizeof(carom_picture_settings),
    .read = read_picture,
    .write = draw,
    .seconds = seconds};

const carom_writer carom_video_output = {.name = "video",
                                         .form = "`NAME.mp4`",
                                         .doc = "The same as the frames of a video. It needs `ffmpeg`.",
                                         .ending = ".mp4",
                                         .needs = NEEDS_PARTICLES | NEEDS_FIELDS | NEEDS_MEMBERS,
                                         .draws = true,
                                         WRITER_KEYS(PICTURE_KEYS, carom_picture_settings),
                                         .read = read_picture,
                                         .write = draw,
                                         .seconds = seconds};
