/* A number in the panel: its slider, and the field in which it is typed. */
#include "io/lines.h"
#include "viewer/viewer.h"

#include <stdlib.h>
#include <string.h>

static double share_of(viewer_span span, double value) {
    return span.is_log ? log(value / span.low) / log(span.high / span.low)
                       : (value - span.low) / (span.high - span.low);
}

static double value_at(viewer_span span, double share) {
    enum { STOPS = 100 };
    const double exact =
        span.is_log ? span.low * pow(span.high / span.low, share) : span.low + share * (span.high - span.low);
    const double fine = carom_round_step(span.is_log ? 2 * exact : span.high - span.low, STOPS);
    const double step = span.is_whole ? fmax(1, fine) : fine;
    /* Through text, so that three tenths are 0.3. */
    char text[32];
    snprintf(text, sizeof text, "%.12g", fmax(span.low, fmin(step * round(exact / step), span.high)) + 0.0);
    return strtod(text, NULL);
}

widgets_grip viewer_panel_slider(const char *name, viewer_span span, double *value) {
    double share = share_of(span, *value);
    const widgets_grip grip = widgets_slider(name, SLIDER_EMS, &share);
    if (grip.has_moved && span.low < span.high) *value = value_at(span, share);
    return grip;
}

bool viewer_panel_field(viewer *v, const char *name, double ems, bool takes_keyboard, double *value) {
    char text[64] = "";
    for (int digits = 8; digits > 1 && !isnan(*value); digits--) {
        snprintf(text, sizeof text, "%.*g", digits, *value + 0.0);
        if (widgets_measure(text) < (ems - 0.6) * viewer_letter_size(v)) break;
    }
    if (!widgets_input(name, ems, text, sizeof text, takes_keyboard)) return false;
    char *number = text + strspn(text, " ");
    for (char *end = strchr(number, '\0'); end > number && end[-1] == ' ';) *--end = '\0';
    double typed;
    if (carom_lines_number(number, &typed)) {
        *value = typed;
        return true;
    }
    carom_error err;
    if (*number)
        viewer_mind(v, carom_fail(&err, CAROM_BAD_INPUT, "'%s' is not a number; type one like 1.5 or 2e-3", number),
                    &err);
    return false;
}
