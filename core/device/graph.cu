#include "core/device/graph.h"

#include "core/device/launch.cuh"

#include <pthread.h>

static pthread_rwlock_t recordings = PTHREAD_RWLOCK_INITIALIZER;

void carom_graph_wait_for_gpu(void) {
    pthread_rwlock_wrlock(&recordings);
    cudaDeviceSynchronize();
    pthread_rwlock_unlock(&recordings);
}

void carom_graph_begin(carom_device *dev) {
    pthread_rwlock_rdlock(&recordings);
    succeeded(dev, cudaStreamBeginCapture(stream_of(dev), cudaStreamCaptureModeThreadLocal));
}

/* It fails, and that is no fault, unless the two have the same shape. */
static bool update(cudaGraphExec_t graph, cudaGraph_t recorded) {
#if CUDART_VERSION >= 12000
    cudaGraphExecUpdateResultInfo result;
    if (cudaGraphExecUpdate(graph, recorded, &result) == cudaSuccess) return true;
    cudaGetLastError();
#endif
    return false;
}

carom_graph *carom_graph_end(carom_device *dev, carom_graph *outdated) {
    cudaGraph_t recorded = NULL;
    cudaGraphExec_t graph = (cudaGraphExec_t)outdated;
    const bool is_recorded = succeeded(dev, cudaStreamEndCapture(stream_of(dev), &recorded));
    pthread_rwlock_unlock(&recordings);
    if (!is_recorded || !graph || !update(graph, recorded)) {
        carom_graph_destroy(outdated);
        graph = NULL;
        if (is_recorded) succeeded(dev, cudaGraphInstantiateWithFlags(&graph, recorded, 0));
    }
    if (is_recorded) cudaGraphDestroy(recorded);
    return (carom_graph *)graph;
}

void carom_graph_launch(carom_device *dev, carom_graph *graph) {
    if (graph) succeeded(dev, cudaGraphLaunch((cudaGraphExec_t)graph, stream_of(dev)));
}

void carom_graph_destroy(carom_graph *graph) {
    if (graph) cudaGraphExecDestroy((cudaGraphExec_t)graph);
}
