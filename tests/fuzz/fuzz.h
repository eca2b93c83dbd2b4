/* tests/fuzz/fuzz.h: what libFuzzer calls. A target returns -1 for an input that is not of its kind. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
