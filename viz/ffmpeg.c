#include "viz/ffmpeg.h"

#include <errno.h>
#include <limits.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* It has a process group of its own, so that Ctrl-C reaches only us, and we can let it finish the file. */
static int spawn(carom_video *video, int input, const char *const *arguments) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions), posix_spawnattr_init(&attributes);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(video->complaints), STDERR_FILENO);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    const int fault =
        posix_spawnp(&video->process, arguments[0], &actions, &attributes, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions), posix_spawnattr_destroy(&attributes);
    return fault;
}

/* Without a path it encodes, and writes nothing. */
carom_status carom_video_open(carom_video *video, const char *path, const int size[2], double frame_rate,
                              carom_error *err) {
    char sides[32], rate[32], target[PATH_MAX + 8];
    snprintf(sides, sizeof sides, "%dx%d", size[0], size[1]);
    snprintf(rate, sizeof rate, "%ld/1000", lround(1000 * frame_rate));
    snprintf(target, sizeof target, "file:%s", path ? path : "");
    /* clang-format off */
    const char *const arguments[] = {
        "ffmpeg", "-loglevel", "error", "-y",
        "-f", "rawvideo", "-pixel_format", "rgb24", "-video_size", sides, "-framerate", rate, "-i", "pipe:0",
        "-vf", "scale=out_color_matrix=bt709", "-pix_fmt", "yuv420p",
        "-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "iec61966-2-1",
        "-c:v", "libx264", "-preset", "veryfast", "-crf", "18", "-movflags", "+faststart",
        "-f", path ? "mp4" : "null", path ? target : "-", NULL};
    /* clang-format on */
    *video = (carom_video){.complaints = tmpfile(), .path = path, .frame_bytes = 3 * (size_t)size[0] * (size_t)size[1]};
    /* Unlike a pipe, a socket can fail without raising a signal. */
    int ends[2], fault = 0;
    if (!video->complaints || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        fault = errno;
    } else {
        fault = spawn(video, ends[0], arguments);
        close(ends[0]);
        if (fault == 0) {
            video->input = ends[1];
            return CAROM_OK;
        }
        close(ends[1]);
    }
    if (video->complaints) fclose(video->complaints);
    *video = (carom_video){0};
    return carom_fail(err, CAROM_BAD_INPUT,
                      "a video needs the program ffmpeg, which cannot be started: %s; install it, or write a series "
                      "of images, as `image: \"frame{}.png\"`",
                      strerror(fault));
}

carom_status carom_video_close(carom_video *video, carom_error *err) {
    if (!video->process) return CAROM_OK;
    close(video->input);
    int status = 0;
    while (waitpid(video->process, &status, 0) < 0 && errno == EINTR) continue;
    char complaint[300] = "";
    if (fseek(video->complaints, 0, SEEK_SET) != 0 || !fgets(complaint, sizeof complaint, video->complaints))
        *complaint = '\0';
    complaint[strcspn(complaint, "\n")] = '\0';
    fclose(video->complaints);
    const char *path = video->path, *why = *complaint ? complaint : "it gave no reason";
    *video = (carom_video){0};
    /* With a full disk it complains, but may still end with a status of 0. */
    if (status == 0 && !*complaint) return CAROM_OK;
    return path ? carom_fail(err, CAROM_RUN_FAILED,
                             "ffmpeg cannot write %s: %s; make room, or choose another folder with -o", path, why)
                : carom_fail(err, CAROM_BAD_INPUT, "this ffmpeg cannot make a video: %s; install one that has libx264",
                             why);
}

carom_status carom_video_add(carom_video *video, const uint8_t *pixels, carom_error *err) {
    for (size_t sent = 0; sent < video->frame_bytes;) {
        const ssize_t count = send(video->input, pixels + sent, video->frame_bytes - sent, MSG_NOSIGNAL);
        if (count > 0) sent += (size_t)count;
        if (count >= 0 || errno == EINTR) continue;
        TRY(carom_video_close(video, err));
        return carom_fail(err, CAROM_RUN_FAILED, "ffmpeg ended before the video did; see that it is the real program");
    }
    return CAROM_OK;
}

carom_status carom_video_try(carom_error *err) {
    enum { SIDE = 16 };
    static const uint8_t BLACK[3 * SIDE * SIDE];
    carom_video video;
    TRY(carom_video_open(&video, NULL, (const int[2]){SIDE, SIDE}, 1, err));
    TRY(carom_video_add(&video, BLACK, err));
    return carom_video_close(&video, err);
}
