/* core/device/graph.h: work recorded once and queued many times, as a CUDA graph. For GPUs only. */
#pragma once

#include "core/device/device.h"

CAROM_BEGIN_C

typedef struct carom_graph carom_graph;

/* Between these two, work queued on the device is recorded and not run. On failure the graph is NULL, and the device
 * keeps the fault. */
void carom_graph_begin(carom_device *dev);
/* It takes over `outdated`, if that is not NULL, as a graph is far quicker to update than to make. */
carom_graph *carom_graph_end(carom_device *dev, carom_graph *outdated);
/* Both accept NULL. */
void carom_graph_launch(carom_device *dev, carom_graph *graph);
void carom_graph_destroy(carom_graph *graph);
/* Waits for all streams of the thread's GPU, at a time when no thread records, as that would spoil its graph. */
void carom_graph_wait_for_gpu(void);

CAROM_END_C
