/* Keeps a producer from writing once the connector's lock is lost, as a successor may be ahead.
 *
 * Without transactions no broker can tell the two apart. So each thread that has a broker's socket
 * gets a signal from a timer, and its handler looks at the lock. After a freeze that signal is
 * pending, so the socket is cut before the thread can send what was queued. */
#pragma once

#include <librdkafka/rdkafka.h>
#include <stdbool.h>
#include <stdint.h>

/* Call before the client is made from `conf`. */
void kafka_fence_install(rd_kafka_conf_t *conf);

/* There is one fence in a process. A pause of `pause_millis` also shuts it, since a machine that
 * was paused has not heard of its connection's end. */
void kafka_fence_watch(int lock_socket, int64_t pause_millis);
void kafka_fence_forget(void);

bool kafka_fence_is_shut(void);
