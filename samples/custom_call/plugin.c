// A plugin for program.hlo, with a kernel in each of XLA's three CPU conventions. It needs no
// header or library of hloscope:
//
//   cc -shared -fPIC plugin.c -o plugin.so
//   hloscope run program.hlo --random --plugin plugin.so
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

// As in XLA's custom_call_status.h.
typedef struct XlaCustomCallStatus_ XlaCustomCallStatus;
void XlaCustomCallStatusSetFailure(XlaCustomCallStatus *status, const char *message, size_t length);

void square(void *out, const void **in);
void take(void *out, const void **in, XlaCustomCallStatus *status);
void find_extreme(void *out, const void **in, const char *config, size_t config_length,
                  XlaCustomCallStatus *status);

enum { LENGTH = 4 }; // a kernel is not told its shapes

static void fail(XlaCustomCallStatus *status, const char *message) {
    XlaCustomCallStatusSetFailure(status, message, strlen(message));
}

// API_VERSION_ORIGINAL: f32[4] -> f32[4]
void square(void *out, const void **in) {
    const float *x = in[0];
    for (int i = 0; i < LENGTH; i++)
        ((float *)out)[i] = x[i] * x[i];
}

// API_VERSION_STATUS_RETURNING: f32[4], s32[] -> f32[]
void take(void *out, const void **in, XlaCustomCallStatus *status) {
    int32_t index = *(const int32_t *)in[1];
    if (index >= 0 && index < LENGTH)
        *(float *)out = ((const float *)in[0])[index];
    else
        fail(status, "the index is out of range");
}

static bool config_is(const char *config, size_t length, const char *word) {
    return length == strlen(word) && memcmp(config, word, length) == 0;
}

// API_VERSION_STATUS_RETURNING_UNIFIED: f32[4] -> (f32[], s32[])
void find_extreme(void *out, const void **in, const char *config, size_t config_length,
                  XlaCustomCallStatus *status) {
    bool wants_greatest = config_is(config, config_length, "max");
    if (!wants_greatest && !config_is(config, config_length, "min")) {
        fail(status, "the config must be min or max");
        return;
    }
    const float *x = in[0];
    int32_t best = 0;
    for (int32_t i = 1; i < LENGTH; i++)
        if (wants_greatest ? x[i] > x[best] : x[i] < x[best])
            best = i;
    void **results = out;
    *(float *)results[0] = x[best];
    *(int32_t *)results[1] = best;
}
