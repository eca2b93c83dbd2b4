#include "viz/gl/offscreen.h"

#include "viz/gl/gl.h"

#include <epoxy/egl.h>
#include <string.h>

enum { MAX_DEVICES = 64 };
typedef enum { THE_COMPUTING_GPU, OTHER_HARDWARE, SOFTWARE, RANKS } device_rank;

carom_status carom_offscreen_enter(carom_offscreen *o, carom_error *err) {
    if (!o->context) return CAROM_OK;
    o->callers.api = eglQueryAPI();
    o->callers.display = eglGetCurrentDisplay();
    o->callers.context = eglGetCurrentContext();
    o->callers.draw = eglGetCurrentSurface(EGL_DRAW);
    o->callers.read = eglGetCurrentSurface(EGL_READ);
    if (eglBindAPI(EGL_OPENGL_API) && eglMakeCurrent(o->display, EGL_NO_SURFACE, EGL_NO_SURFACE, o->context))
        return CAROM_OK;
    return carom_fail(err, CAROM_RUN_FAILED,
                      "cannot draw, as EGL refuses with the code %#x; release any GLX context of this thread first",
                      (unsigned)eglGetError());
}

void carom_offscreen_leave(carom_offscreen *o) {
    if (!o->context) return;
    eglMakeCurrent(o->display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    eglBindAPI(o->callers.api);
    if (o->callers.context) eglMakeCurrent(o->callers.display, o->callers.draw, o->callers.read, o->callers.context);
}

/* The display is not terminated, as the whole process shares it. */
void carom_offscreen_destroy(carom_offscreen *o) {
    if (o->context) eglDestroyContext(o->display, o->context);
    *o = (carom_offscreen){0};
}

static device_rank rank_of(EGLDeviceEXT device, const carom_device *dev) {
    const PFNEGLQUERYDEVICESTRINGEXTPROC query_string =
        (PFNEGLQUERYDEVICESTRINGEXTPROC)eglGetProcAddress("eglQueryDeviceStringEXT");
    const PFNEGLQUERYDEVICEATTRIBEXTPROC query =
        (PFNEGLQUERYDEVICEATTRIBEXTPROC)eglGetProcAddress("eglQueryDeviceAttribEXT");
    const char *extensions = query_string(device, EGL_EXTENSIONS);
    EGLAttrib index;
    if (!extensions || strstr(extensions, "EGL_MESA_device_software")) return SOFTWARE;
    return dev->is_gpu && strstr(extensions, "EGL_NV_device_cuda") && query(device, EGL_CUDA_DEVICE_NV, &index) &&
                   index == dev->index
               ? THE_COMPUTING_GPU
               : OTHER_HARDWARE;
}

/* If the device is too old, `err` says so. */
static bool try_device(EGLDeviceEXT device, carom_offscreen *o, carom_error *err) {
    static const EGLint WANTED[] = {EGL_CONTEXT_MAJOR_VERSION, GL_MAJOR, EGL_CONTEXT_MINOR_VERSION, GL_MINOR, EGL_NONE};
    o->display = eglGetPlatformDisplayEXT(EGL_PLATFORM_DEVICE_EXT, device, NULL);
    if (!o->display || !eglInitialize(o->display, NULL, NULL)) return false;
    const EGLenum callers_api = eglQueryAPI();
    eglBindAPI(EGL_OPENGL_API);
    o->context = eglCreateContext(o->display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, WANTED);
    const bool is_recent = o->context;
    if (!is_recent) o->context = eglCreateContext(o->display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, NULL);
    eglBindAPI(callers_api);
    bool works = o->context && carom_offscreen_enter(o, err) == CAROM_OK;
    if (works) {
        if (!is_recent)
            carom_gl_refuse((const char *)glGetString(GL_VERSION), (const char *)glGetString(GL_RENDERER), err);
        works = is_recent;
        carom_offscreen_leave(o);
    }
    if (!works) carom_offscreen_destroy(o);
    return works;
}

carom_status carom_offscreen_create(const carom_device *dev, carom_offscreen *offscreen, carom_error *err) {
    if (!epoxy_has_egl()) return carom_gl_refuse(NULL, NULL, err);
    const PFNEGLQUERYDEVICESEXTPROC query = (PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT");
    EGLDeviceEXT devices[MAX_DEVICES];
    EGLint count = 0;
    if (query) query(MAX_DEVICES, devices, &count);
    const carom_status refusal = carom_gl_refuse(NULL, NULL, err);
    for (device_rank rank = 0; rank < RANKS; rank++)
        for (int k = 0; k < count; k++)
            if (rank_of(devices[k], dev) == rank && try_device(devices[k], offscreen, err)) return CAROM_OK;
    return refusal;
}
